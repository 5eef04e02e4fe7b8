import type { JSX } from "preact";
import { formatExact } from "../../format";
import type { AgentOverview } from "../../generated/protocol";
import { MODES } from "../../labels";
import { Icon } from "../controls";
import { Facts } from "../Facts";

function Names({ title, names }: { title: string; names: string[] }): JSX.Element {
  return (
    <section aria-label={title}>
      <h3>
        {title} ({names.length})
      </h3>
      <ul class="tags">
        {names.map((name) => (
          <li>{name}</li>
        ))}
      </ul>
    </section>
  );
}

/** What a task would really get, as the host works it out from the text and the settings. */
export function Overview({ overview }: { overview: AgentOverview }): JSX.Element {
  const { model, effort, tools, skills, webSearch, mode, planApproval, maxRounds, budget, summarizeAt } = overview;
  const blocks = {
    "Write files": overview.writesFiles,
    Commands: overview.runsCommands,
    "Web search": webSearch,
    Memory: overview.memory,
    Todos: overview.todos,
    Compaction: summarizeAt !== null,
  };
  return (
    <>
      <Facts
        rows={[
          ["Model", model],
          ["Reasoning effort", effort ?? "The model's own"],
          ["Starts in", MODES[mode].label],
          ["After a plan", planApproval === "ask" ? "Asks you" : "Goes on"],
          ["Rounds at most", overview.todos && maxRounds],
        ]}
      />
      <ul class="ticks" aria-label="Blocks">
        {Object.entries(blocks).map(([name, isOn]) => (
          <li class={isOn ? "" : "muted"}>
            <Icon name={isOn ? "check" : "circle-slash"} label={isOn ? "On" : "Off"} />
            {name}
          </li>
        ))}
      </ul>
      <Names title="Tools" names={tools} />
      {skills.length > 0 && <Names title="Skills" names={skills} />}
      <section aria-label="Budget">
        <h3>Budget, in tokens</h3>
        <Facts
          rows={[
            ["Context window", formatExact(budget.window)],
            ["System and instructions", formatExact(budget.system)],
            ["Tools", formatExact(budget.tools)],
            ["Kept for the reply", formatExact(budget.reservedOutput)],
            ["Summarised at", summarizeAt === null ? "Never" : formatExact(summarizeAt)],
          ]}
        />
      </section>
    </>
  );
}
