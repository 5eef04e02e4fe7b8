// The pickers and indicators under the message box.

import type { JSX } from "preact";
import { post } from "../bridge";
import { Icon } from "../controls";
import { formatUsage, usageDetail } from "../format";
import { environment, status } from "../state";

function ModelChip(): JSX.Element | null {
  const { host } = environment.value;
  if (host.kind !== "ready") return null;
  const { provider, model, origin } = host.endpoint;
  return (
    <button
      type="button"
      class="chip"
      title={origin && model ? `${model} at ${origin}. Choose another model` : "Choose a model"}
      onClick={() => post({ type: "remedy", remedy: { kind: "chooseModel" } })}
    >
      <span class="truncate">{provider === "mock" ? "Offline planner" : model || "No model"}</span>
      <Icon name="chevron-down" />
    </button>
  );
}

function UsageTotal(): JSX.Element | null {
  const usage = status.value?.usage;
  if (!usage) return null;
  return (
    <span class="meta" title={`This conversation: ${usageDetail(usage)}`}>
      {formatUsage(usage)}
    </span>
  );
}

export function Chips(): JSX.Element {
  return (
    <div class="chips">
      <ModelChip />
      <UsageTotal />
    </div>
  );
}
