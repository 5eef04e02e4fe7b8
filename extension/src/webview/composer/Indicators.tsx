// The indicators under the message box.

import type { JSX } from "preact";
import { formatUsage, percent, plural, usageDetail } from "../../format";
import { instructionsSummary } from "../../labels";
import { applyRemedy } from "../bridge";
import { Chip, Icon } from "../controls";
import { McpChip } from "../mcp/McpChip";
import { contextShare, dialog, environment, isAvailable, isCrowded, permissions, status } from "../state";

function SandboxChip(): JSX.Element | null {
  if (!permissions.value) return null;
  const { on, detail } = permissions.value.sandbox;
  return (
    <Chip class="sandbox" title={detail} onClick={() => applyRemedy({ kind: "openSetting", key: "sandbox" })}>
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
      onClick={() => applyRemedy({ kind: "chooseInstructions" })}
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
