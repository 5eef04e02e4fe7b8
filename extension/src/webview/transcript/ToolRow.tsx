import type { JSX } from "preact";
import { formatDuration } from "../../format";
import type { ToolCard, ToolCategory, ToolStatus } from "../../generated/protocol";
import { post } from "../bridge";
import { Exact } from "../code/Exact";
import { CopyButton, Icon, IconButton, Link, Remark } from "../controls";
import { Markdown } from "../markdown/Markdown";
import { fileReference } from "../markdown/targets";
import { revert, rewind } from "../undo/actions";
import { Changes, LineCounts, openDiff } from "./Changes";
import { Fold } from "./Fold";

const CATEGORY_ICONS: Record<ToolCategory, string> = {
  read: "file",
  search: "search",
  edit: "edit",
  execute: "terminal",
  fetch: "globe",
  subagent: "type-hierarchy-sub",
  other: "tools",
};

const SPINNER = "loading codicon-modifier-spin";

/** A call that went well needs no word, and keeps the icon of its category. */
const STATUSES: Record<ToolStatus, { icon?: string; label: string; isSpelledOut?: boolean }> = {
  pending: { icon: SPINNER, label: "Preparing" },
  awaitingApproval: { icon: "question", label: "Waiting for approval" },
  running: { icon: SPINNER, label: "Running" },
  done: { label: "Done" },
  failed: { icon: "error", label: "Failed", isSpelledOut: true },
  refused: { icon: "circle-slash", label: "Refused", isSpelledOut: true },
  cancelled: { icon: "stop-circle", label: "Cancelled", isSpelledOut: true },
};

/** Laying out more than this on every chunk of a noisy command would hold up typing. */
const LIVE_CHARACTERS = 8000;

/** Opens the one file that a call changed or read. */
function OpenButton({
  id,
  card: { changes, category, status, subject },
}: {
  id: string;
  card: ToolCard;
}): JSX.Element | undefined {
  const [changed, another] = changes;
  if (changed && !another)
    return <IconButton icon="diff" label="Open in diff editor" onClick={() => openDiff(id, changed)} />;
  const read = category === "read" && status === "done" ? fileReference(subject) : undefined;
  return (
    read && (
      <IconButton
        icon="go-to-file"
        label={`Open ${read.path}`}
        onClick={() => post({ type: "openReference", ...read })}
      />
    )
  );
}

export function ToolRow({ id, card }: { id: string; card: ToolCard }): JSX.Element {
  const { title, subject, status, output, durationMs, changes, allowedBy, irreversible, masked, prose } = card;
  const { icon = CATEGORY_ICONS[card.category], label, isSpelledOut } = STATUSES[status];
  const isLive = status === "running";
  const summary = (
    <>
      <Icon name={icon} label={isSpelledOut ? undefined : label} />
      <span class="title">{title}</span>
      {subject && !prose && (
        <span class="subject truncate" title={subject}>
          <Exact text={subject} oneLine />
        </span>
      )}
      <LineCounts files={changes} />
      {allowedBy && <Icon name="shield" label={allowedBy} />}
      {irreversible && <Icon name="warning" label={irreversible} />}
      {masked && <Icon name="eye-closed" label={masked} />}
      {isSpelledOut && <span class="meta">{label}</span>}
      {!isSpelledOut && !prose && durationMs !== null && (
        <span class="meta">{durationMs < 1000 ? `${durationMs || "<1"}ms` : formatDuration(durationMs)}</span>
      )}
    </>
  );
  return (
    <>
      <Fold
        class={`tool ${status}`}
        openByDefault={status === "failed" || (status === "refused" && !prose) || (isLive && output !== "")}
        summary={summary}
        actions={<OpenButton id={id} card={card} />}
      >
        {output && (
          <div class={isLive ? "output live" : card.category === "execute" ? "output from-end" : "output"} tabIndex={0}>
            <pre>{isLive ? output.slice(-LIVE_CHARACTERS) : output}</pre>
          </div>
        )}
        {output && (
          <div class="item-actions">
            <CopyButton text={output} label="Copy output" />
          </div>
        )}
        {allowedBy && <Remark icon="shield" text={allowedBy} />}
        {irreversible && <Remark icon="warning" text={irreversible} />}
        {masked && <Remark icon="eye-closed" text={masked} />}
        <Changes item={id} files={changes} />
        {durationMs !== null && (
          <div class="alternatives">
            {changes.length > 1 && <Link onClick={() => revert(id)}>Revert this step</Link>}
            <Link onClick={() => rewind(id)}>Rewind to before this</Link>
          </div>
        )}
        {!isLive && card.arguments && (
          <details>
            <summary>Arguments of {card.name}</summary>
            <pre class="output" tabIndex={0}>
              <Exact text={card.arguments} />
            </pre>
          </details>
        )}
      </Fold>
      {prose && (
        <div class="prose">
          <Markdown text={prose} streaming={false} />
          {card.name === "ask_user" && <p class="muted verbatim">{output}</p>}
        </div>
      )}
    </>
  );
}
