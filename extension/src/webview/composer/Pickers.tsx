// The pickers inside the message box.

import { computed } from "@preact/signals";
import type { JSX } from "preact";
import type { ModeOrigin } from "../../generated/protocol";
import { MODES } from "../../labels";
import { runCommand } from "../bridge";
import { Chip, Icon } from "../controls";
import { activity, endpoint, environment, permissions, status } from "../state";

const ORIGINS: Record<ModeOrigin, string> = {
  default: "the default",
  project: "set by the project's rules file",
  remembered: "your choice",
  agentFile: "set by the agent's file",
  commandLine: "set on the command line",
};

const activeAgent = computed(() => {
  const found = environment.value.agents;
  return found?.agents.find(({ name }) => name === found.active);
});

function ModelChip(): JSX.Element | null {
  if (!endpoint.value) return null;
  const { provider, origin } = endpoint.value;
  const fixed = activeAgent.value?.model;
  const model = fixed ?? endpoint.value.model;
  const choice = fixed ? "The agent's file sets it. Choose another agent" : "Choose another model";
  const title = origin && model ? `${model} at ${origin}. ${choice}` : "Choose a model";
  return (
    <Chip class="model" title={title} onClick={() => runCommand(fixed ? "chooseAgent" : "chooseModel")}>
      <span class="truncate">{provider === "mock" ? "Offline planner" : model || "No model"}</span>
      <Icon name="chevron-down" />
    </Chip>
  );
}

function ModeChip(): JSX.Element | null {
  if (!permissions.value) return null;
  // A running task may be in another mode than the next one will start in.
  const mode = (activity.value && status.value?.mode) || permissions.value.mode;
  const origin = mode === permissions.value.mode ? permissions.value.origin : undefined;
  const { icon, label, detail } = MODES[mode];
  const { adjustments } = permissions.value;
  return (
    <Chip
      class={`mode ${mode}`}
      title={[`${label} mode, ${origin ? ORIGINS[origin] : "for this task"}. ${detail}.`, ...adjustments].join("\n")}
      onClick={() => runCommand("chooseMode")}
    >
      {mode === "bypass" && <Icon name={icon} />}
      {label}
      {origin === "project" && <Icon name="repo" label="from the project" />}
      {adjustments.length > 0 && <Icon name="settings" label={adjustments.join(" ")} />}
      <Icon name="chevron-down" />
    </Chip>
  );
}

function AgentChip(): JSX.Element | null {
  const { agents = [], active = null } = environment.value.agents ?? {};
  if (agents.length === 0 && active === null) return null;
  const agent = activeAgent.value;
  const isAmiss = active !== null && (!agent || agent.problem);
  return (
    <Chip title={agent?.problem?.text ?? "Choose an agent"} onClick={() => runCommand("chooseAgent")}>
      <Icon name={isAmiss ? "warning" : "hubot"} label="Agent" />
      {active && <span class="truncate">{agent?.displayName ?? active}</span>}
    </Chip>
  );
}

export function Pickers(): JSX.Element {
  return (
    <div class="chips">
      <ModeChip />
      <AgentChip />
      <ModelChip />
    </div>
  );
}
