// The pickers inside the message box, and the indicators under it.

import type { ComponentChildren, JSX } from "preact";
import { formatUsage, percent, plural, usageDetail } from "../../format";
import type { ModeOrigin } from "../../generated/protocol";
import { instructionsSummary, MODES } from "../../labels";
import { post, runCommand } from "../bridge";
import { Icon } from "../controls";
import { McpChip } from "../mcp/McpChip";
import {
  activity,
  contextShare,
  dialog,
  endpoint,
  environment,
  isAvailable,
  isCrowded,
  permissions,
  status,
} from "../state";

const ORIGINS: Record<ModeOrigin, string> = {
  default: "the default",
  project: "set by the project's rules file",
  remembered: "your choice for this workspace",
  agentFile: "set by the agent's file",
  commandLine: "set on the command line",
};

interface ChipProps {
  title: string;
  class?: string;
  onClick(): void;
  children: ComponentChildren;
}

function Chip({ title, class: kind = "", onClick, children }: ChipProps): JSX.Element {
  return (
    <button type="button" class={`chip ${kind}`} title={title} onClick={onClick}>
      {children}
    </button>
  );
}

function ModelChip(): JSX.Element | null {
  if (!endpoint.value) return null;
  const { provider, model, origin } = endpoint.value;
  const title = origin && model ? `${model} at ${origin}. Choose another model` : "Choose a model";
  return (
    <Chip class="model" title={title} onClick={() => runCommand("chooseModel")}>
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
  return (
    <Chip
      class={`mode ${mode}`}
      title={`${label} mode, ${origin ? ORIGINS[origin] : "for this task"}. ${detail}`}
      onClick={() => runCommand("chooseMode")}
    >
      {mode === "bypass" && <Icon name={icon} />}
      {label}
      {origin === "project" && <Icon name="repo" label="from the project" />}
      <Icon name="chevron-down" />
    </Chip>
  );
}

function AgentChip(): JSX.Element | null {
  const { agents = [], active = null } = environment.value.agents ?? {};
  if (agents.length === 0 && active === null) return null;
  const agent = agents.find(({ name }) => name === active);
  const isAmiss = active !== null && (!agent || agent.problem);
  return (
    <Chip title={agent?.problem?.text ?? "Choose an agent"} onClick={() => runCommand("chooseAgent")}>
      <Icon name={isAmiss ? "warning" : "hubot"} label="Agent" />
      {active && <span class="truncate">{agent?.displayName ?? active}</span>}
    </Chip>
  );
}

function SandboxChip(): JSX.Element | null {
  if (!permissions.value) return null;
  const { on, detail } = permissions.value.sandbox;
  return (
    <Chip
      class="sandbox"
      title={detail}
      onClick={() => post({ type: "remedy", remedy: { kind: "openSetting", key: "sandbox" } })}
    >
      <Icon name={on ? "lock" : "unlock"} />
      {on ? "Sandbox" : "No sandbox"}
    </Chip>
  );
}

function InstructionsChip(): JSX.Element | null {
  const found = environment.value.instructions;
  if (!found) return null;
  const { files, pinned, problem } = found;
  const sent = files.filter(({ state }) => state === "sent" || state === "cut");
  const isAmiss = problem || files.some(({ state }) => state === "cut" || state === "skipped");
  const count =
    sent.length < files.length ? `${sent.length} of ${plural(files.length, "file")}` : plural(sent.length, "file");
  const only = files.length === 1 && sent[0]?.path.split(/[\\/]/).at(-1);
  return (
    <Chip
      title={problem?.text ?? instructionsSummary(found)}
      onClick={() => post({ type: "remedy", remedy: { kind: "chooseInstructions" } })}
    >
      <Icon
        name={isAmiss ? "warning" : pinned ? "pinned" : "book"}
        label={pinned ? "Pinned instructions" : "Instructions"}
      />
      <span class="truncate">{files.length === 0 ? "No instructions" : only || count}</span>
    </Chip>
  );
}

function ContextChip(): JSX.Element {
  const share = contextShare.value;
  const usage = status.value?.usage;
  const spent = usage && formatUsage(usage);
  const title = spent ? `Context and usage. This conversation: ${usageDetail(usage)}` : "Context and usage";
  return (
    <Chip title={title} onClick={() => dialog.show("context")}>
      {spent && <span class="spent truncate">{spent}</span>}
      <svg class={isCrowded.value ? "ring crowded" : "ring"} viewBox="0 0 14 14" role="img" aria-label="Context">
        <circle cx="7" cy="7" r="5" />
        <circle cx="7" cy="7" r="5" pathLength="1" stroke-dasharray={`${share} 1`} />
      </svg>
      {share > 0 && percent(share)}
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

export function Indicators(): JSX.Element | null {
  if (!isAvailable.value) return null;
  return (
    <div class="chips indicators">
      <InstructionsChip />
      <SandboxChip />
      <McpChip />
      <ContextChip />
    </div>
  );
}
