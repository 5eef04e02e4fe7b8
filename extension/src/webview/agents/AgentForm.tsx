import type { JSX } from "preact";
import schema from "../../generated/agent.schema.json";
import { Choice, Count, type Options, Prose, Text } from "./fields";
import { choices, read } from "./state";
import { ToolsSection } from "./ToolsSection";

const EFFORTS: Options = schema.properties.model.properties.options.properties.effort.enum.flatMap((effort) =>
  effort ? [[effort, effort]] : [],
);
const SWITCH: Options = [
  [true, "On"],
  [false, "Off"],
];
const DISABLED: Options = [
  [false, "On"],
  [true, "Off"],
];
const INITIAL_MODES: Options = [
  ["plan", "Plan"],
  ["execute", "Execute"],
];
const PLAN_APPROVALS: Options = [
  ["ask", "Ask"],
  ["skip", "Skip"],
];

export function AgentForm(): JSX.Element {
  const { models } = choices.value;
  const model = read("model.id");
  // Some endpoints serve models that they do not list, so this is only a hint.
  const isUnlisted = model !== "" && models.length > 0 && !models.includes(model);
  return (
    <>
      <fieldset>
        <legend>Agent</legend>
        <div class="fields">
          <Text at="name" label="Name" />
          <Text at="displayName" label="Display name" />
        </div>
        <Text at="description" label="Description" />
        <div class="fields">
          <Text
            at="model.id"
            label="Model"
            placeholder="Inherit"
            suggestions={models}
            hint={isUnlisted ? "The endpoint does not list this model." : undefined}
          />
          <Choice at="model.options.effort" label="Reasoning effort" options={EFFORTS} />
        </div>
        <Prose at="instructions.agent" label="Instructions" hint="Sent after the workspace's instruction files." />
      </fieldset>
      <ToolsSection />
      <fieldset>
        <legend>Blocks</legend>
        <div class="fields">
          <Choice at="fileWrite" label="Write files" options={SWITCH} />
          <Choice at="webSearch" label="Web search" options={[[false, "Off"]]} />
          <Choice at="memory" label="Memory" options={SWITCH} />
          <Choice at="todos" label="Todos" options={SWITCH} />
        </div>
      </fieldset>
      <fieldset>
        <legend>Mode and loop</legend>
        <div class="fields">
          <Choice at="mode.initial" label="Starts in" options={INITIAL_MODES} />
          <Choice at="mode.planApproval" label="Plan approval" options={PLAN_APPROVALS} />
          <Count at="loop.maxIterations" label="Rounds at most" />
        </div>
      </fieldset>
      <fieldset>
        <legend>Context</legend>
        <div class="fields">
          <Choice at="compaction.disabled" label="Compaction" options={DISABLED} />
          <Count at="compaction.maxContextWindowTokens" label="Window tokens" />
          <Count at="compaction.maxOutputTokens" label="Output tokens" />
        </div>
      </fieldset>
    </>
  );
}
