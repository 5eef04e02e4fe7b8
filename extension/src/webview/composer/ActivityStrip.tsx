import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatDuration } from "../../format";
import { Icon, Link } from "../controls";
import { activity, dialog, items } from "../state";
import { OUTCOMES } from "../transcript/TaskSummary";

export function Elapsed({ sinceMs }: { sinceMs: number }): JSX.Element {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 500);
    return () => clearInterval(timer);
  }, []);
  return <span class="meta">{now - sinceMs >= 1000 && formatDuration(now - sinceMs)}</span>;
}

/** Screen readers hear each phase and the outcome, rather than every token. */
export function Announcer(): JSX.Element {
  const last = items.value.at(-1)?.peek();
  const outcome = last?.kind === "taskEnd" ? OUTCOMES[last.outcome].label : "";
  return (
    <div class="visually-hidden" role="status">
      {activity.value?.label ?? outcome}
    </div>
  );
}

export function ActivityStrip(): JSX.Element | null {
  const current = activity.value;
  if (!current) return null;
  return (
    <div class="activity">
      <Icon name={current.phase === "approval" ? "bell-dot" : "loading codicon-modifier-spin"} />
      {/* A compaction's label ends with what it waits for, so it wraps. */}
      <span class={current.phase === "compacting" ? "wrapped" : "truncate"} title={current.label}>
        {current.label}
      </span>
      {current.phase === "compacting" && <Link onClick={() => dialog.show("trace")}>Details</Link>}
      <Elapsed sinceMs={current.sinceMs} />
    </div>
  );
}
