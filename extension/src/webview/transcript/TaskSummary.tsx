import type { JSX } from "preact";
import { formatDuration, formatUsage, plural, usageDetail } from "../../format";
import type { Outcome, TaskEnd } from "../../generated/protocol";
import { post } from "../bridge";
import { Button, Icon, IconButton } from "../controls";
import { fork, revert, rewind } from "../undo/actions";
import { Todos } from "../workflow/Todos";
import { Changes } from "./Changes";

export const OUTCOMES: Record<Outcome, { icon: string; label: string }> = {
  done: { icon: "check", label: "Done" },
  failed: { icon: "error", label: "Failed" },
  waiting: { icon: "comment", label: "Waiting for you" },
  stoppedShort: { icon: "warning", label: "Stopped early" },
  cancelled: { icon: "stop-circle", label: "Stopped" },
  interrupted: { icon: "debug-disconnect", label: "Interrupted" },
};

export function TaskSummary({ id, end }: { id: string; end: TaskEnd }): JSX.Element {
  const { icon, label } = OUTCOMES[end.outcome];
  const facts = [
    end.steps > 0 && plural(end.steps, "step"),
    end.durationMs > 0 && formatDuration(end.durationMs),
    formatUsage(end.usage),
  ];
  return (
    <div class="task-end">
      {end.todos && <Todos progress={end.todos} outcome={end.outcome} />}
      <Changes item={id} files={end.changes} />
      {end.changes.length > 0 && (
        <div class="actions">
          <Button onClick={() => post({ type: "review", item: id, files: end.changes })}>Review changes</Button>
          <Button onClick={() => revert(id)}>Revert task</Button>
        </div>
      )}
      <p title={usageDetail(end.usage)}>
        <Icon name={icon} />
        <span>{[label, ...facts].filter(Boolean).join(" · ")}</span>
      </p>
      <div class="item-actions">
        <IconButton icon="history" label="Rewind to the end of this task" onClick={() => rewind(id)} />
        <IconButton icon="repo-forked" label="Fork after this task" onClick={() => fork(id)} />
      </div>
    </div>
  );
}
