import type { JSX } from "preact";
import type { Outcome, TodoProgress, TodoStatus } from "../../generated/protocol";
import { MODES } from "../../labels";
import { Icon } from "../controls";
import { Fold } from "../transcript/Fold";

const MARKS: Record<TodoStatus, { name: string; label: string }> = {
  pending: { name: "circle-large-outline", label: "To do" },
  inProgress: { name: "arrow-circle-right", label: "In progress" },
  done: { name: "pass-filled", label: "Done" },
};

function whyOpen({ round, maxRounds }: TodoProgress, outcome: Outcome): string {
  if (outcome === "waiting") return "The rest waits for your reply.";
  const isSpent = outcome === "stoppedShort" && round >= maxRounds;
  return `${isSpent ? "The task used all its rounds" : "The task ended"} with todos open. Send a message to go on.`;
}

/** How far a task has got. With an outcome, how far it had got when it ended. */
export function Todos({ progress, outcome }: { progress: TodoProgress; outcome?: Outcome }): JSX.Element {
  const { todos, round, maxRounds, mode } = progress;
  const done = todos.filter(({ status }) => status === "done").length;
  const facts = [`${done}/${todos.length} done`, round > 0 && `round ${round}/${maxRounds}`, MODES[mode].label];
  const summary = (
    <>
      <Icon name="checklist" label="Todos" />
      <span class="truncate">{facts.filter(Boolean).join(" · ")}</span>
    </>
  );
  return (
    <Fold
      class="todos"
      openByDefault={outcome !== undefined && done < todos.length}
      isDocked={!outcome}
      summary={summary}
    >
      <ul tabIndex={0}>
        {todos.map(({ text, status }) => (
          <li class={`reason ${status}`}>
            <Icon {...MARKS[status]} />
            {text}
          </li>
        ))}
      </ul>
      {outcome && done < todos.length && <span class="muted">{whyOpen(progress, outcome)}</span>}
    </Fold>
  );
}
