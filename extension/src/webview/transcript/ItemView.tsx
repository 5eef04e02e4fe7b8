import { type Signal, useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { formatDuration } from "../../format";
import type { Item } from "../../generated/protocol";
import { isTalk } from "../../labels";
import { ApprovalCard } from "../approval/ApprovalCard";
import { CopyButton, Icon } from "../controls";
import { currentMatch } from "../find/matches";
import { Markdown } from "../markdown/Markdown";
import { showThinking } from "../state";
import { UndoRow } from "../undo/UndoRow";
import { QuestionCard } from "../workflow/QuestionCard";
import { CompactionRow } from "./CompactionRow";
import { Fold, Unfolded } from "./Fold";
import { NoticeCard } from "./NoticeCard";
import { TaskSummary } from "./TaskSummary";
import { ToolRow } from "./ToolRow";
import { UserMessage } from "./UserMessage";

export function ItemView({ tracked }: { tracked: Signal<Item> }): JSX.Element {
  const item = tracked.value;
  const isSought = useComputed(() => currentMatch.value?.item === tracked.peek().id).value;
  return (
    <div data-item={item.id}>
      <Unfolded.Provider value={isSought}>{contentOf(item)}</Unfolded.Provider>
    </div>
  );
}

function contentOf(item: Item): JSX.Element | null {
  switch (item.kind) {
    case "user":
      return <UserMessage item={item} />;
    case "reasoning":
      return showThinking.value ? <Thinking text={item.text} durationMs={item.durationMs} /> : null;
    case "answer":
      return item.text.trim() ? <Answer text={item.text} streaming={item.streaming} /> : null;
    case "tool": {
      if (!item.approval) return <ToolRow id={item.id} card={item} />;
      const { id, proposal } = item.approval;
      if (isTalk(proposal)) return <QuestionCard key={id} id={id} talk={proposal} />;
      return (
        <ApprovalCard
          key={id}
          item={item.id}
          approval={{ ...item.approval, proposal }}
          irreversible={item.irreversible}
        />
      );
    }
    case "notice":
      return <NoticeCard level={item.level} text={item.text} fixes={item.fixes} />;
    case "compaction":
      return <CompactionRow item={item} />;
    case "undo":
      return <UndoRow id={item.id} report={item} />;
    case "taskEnd":
      return <TaskSummary id={item.id} end={item} />;
  }
}

function Answer({ text, streaming }: { text: string; streaming: boolean }): JSX.Element {
  return (
    <article class="answer" aria-label="Agent" aria-busy={streaming}>
      <Markdown text={text} streaming={streaming} />
      <div class="item-actions">
        <CopyButton text={text} label="Copy as Markdown" />
      </div>
    </article>
  );
}

function Thinking({ text, durationMs }: { text: string; durationMs: number | null }): JSX.Element {
  const isLive = durationMs === null;
  const summary = (
    <>
      <Icon name="lightbulb" />
      <span class="title">{isLive ? "Thinking…" : `Thought for ${formatDuration(durationMs)}`}</span>
      {!isLive && <span class="subject truncate">{text.slice(0, 200).replaceAll("**", "")}</span>}
    </>
  );
  return (
    <Fold class="thinking" openByDefault={isLive} summary={summary}>
      <div class={isLive ? "thoughts live" : "thoughts"} tabIndex={0}>
        <Markdown text={text} streaming={isLive} />
      </div>
    </Fold>
  );
}
