import type { JSX } from "preact";
import { formatCost, formatCount, formatExact, percent } from "../../format";
import type { ContextMeter, Usage } from "../../generated/protocol";
import type { PanelCommand } from "../../panelProtocol";
import { conversationId, request, runCommand } from "../bridge";
import { Button, Link } from "../controls";
import { Facts } from "../Facts";
import { activity, dialog, endpoint, status } from "../state";
import { useAnswer } from "../useAnswer";
import { Dialog } from "./Dialog";

function exact(count: number): string {
  return count === 0 ? "" : formatExact(count);
}

function Breakdown({ meter }: { meter: ContextMeter }): JSX.Element {
  const share = meter.used / meter.window;
  return (
    <section>
      <p>
        About {formatCount(meter.used)} of {formatCount(meter.window)} tokens ({percent(share)})
      </p>
      <progress aria-label="Share of the context window" value={share} />
      <Facts
        rows={[
          ["System and instructions", exact(meter.system)],
          ["Tools", exact(meter.tools)],
          ["Conversation", exact(meter.conversation - meter.framing)],
          ["Framing of messages", exact(meter.framing)],
          ["Images", exact(meter.images)],
          ["Endpoint's correction", exact(meter.calibration)],
          ["Kept for the reply", exact(meter.reservedOutput)],
        ]}
      />
    </section>
  );
}

/** Until a task has run, the host can only estimate. */
function Provisional(): JSX.Element {
  const inputs = [conversationId.value, endpoint.value?.origin, endpoint.value?.model];
  const { value: meter, error, isStale } = useAnswer(() => request("context/meter", {}), inputs);
  return (
    <>
      {meter && !isStale && <Breakdown meter={meter} />}
      <p class="muted">{error ?? "This is provisional until the next task starts."}</p>
    </>
  );
}

function Spent({ usage }: { usage: Usage }): JSX.Element {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, costUsd } = usage;
  const cached = cacheReadTokens > 0 && `${exact(cacheReadTokens)} (${percent(cacheReadTokens / inputTokens)})`;
  return (
    <section>
      <h3>Used in this conversation</h3>
      <Facts
        rows={[
          ["Input tokens", exact(inputTokens)],
          ["Read from the cache", cached],
          ["Written to the cache", exact(cacheWriteTokens)],
          ["Output tokens", exact(outputTokens)],
          ["Cost", costUsd === null ? "Not reported" : formatCost(costUsd)],
        ]}
      />
    </section>
  );
}

export function ContextDialog(): JSX.Element {
  const { context, usage } = status.value ?? {};
  const leaveFor = (command: PanelCommand) => (): void => {
    dialog.close();
    runCommand(command);
  };
  return (
    <Dialog title="Context">
      {context ? <Breakdown meter={context} /> : <Provisional />}
      {usage && usage.inputTokens > 0 && <Spent usage={usage} />}
      <div class="actions">
        <Button onClick={leaveFor("previewContext")}>Preview System Context</Button>
        <Button disabled={!!activity.value} onClick={leaveFor("compact")}>
          Compact
        </Button>
        <Link onClick={() => dialog.show("trace")}>Compaction details</Link>
      </div>
    </Dialog>
  );
}
