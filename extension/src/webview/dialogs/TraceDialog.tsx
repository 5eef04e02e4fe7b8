import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { usageDetail } from "../../format";
import type { CompactionRequest } from "../../generated/protocol";
import { request } from "../bridge";
import { Button } from "../controls";
import { activity } from "../state";
import { Failure } from "../transcript/NoticeCard";
import { useAnswer } from "../useAnswer";
import { Dialog } from "./Dialog";

const POLL_MS = 500;

function Part({ name, text, open }: { name: string; text: string; open?: boolean }): JSX.Element | null {
  if (!text) return null;
  return (
    <details open={open}>
      <summary>{name}</summary>
      <pre class="output" tabIndex={0}>
        {text}
      </pre>
    </details>
  );
}

function Traced({ traced }: { traced: CompactionRequest }): JSX.Element {
  const { number, model, finish, usage } = traced;
  const facts = [model, finish ?? "running", usage.inputTokens > 0 && usageDetail(usage)];
  return (
    <section>
      <h3>Request {number}</h3>
      <p class="meta">{facts.filter(Boolean).join(" · ")}</p>
      <Part name="Sent" text={traced.request} />
      <Part name="Reasoning" text={traced.reasoning} />
      <Part name="Response" text={traced.response} open />
    </section>
  );
}

/** Only a running task changes the trace, so it is polled only then, and once more at the end. */
export function TraceDialog(): JSX.Element {
  const [round, setRound] = useState(0);
  const again = (): void => setRound((count) => count + 1);
  const isRunning = activity.value !== null;
  const answer = useAnswer(() => request("compaction/trace", { clear: false }), [round, isRunning]);
  useEffect(() => {
    const timer = isRunning && !answer.isStale ? setTimeout(again, POLL_MS) : undefined;
    return () => clearTimeout(timer);
  }, [answer.isStale, isRunning]);

  return (
    <Dialog title="Compaction details">
      <Failure text={answer.error} />
      {answer.value?.length === 0 && <p>There is no request for a summary to show.</p>}
      {answer.value?.toReversed().map((traced) => (
        <Traced key={traced.number} traced={traced} />
      ))}
      <p class="meta">These hold text from the conversation. They are kept in memory, and never saved.</p>
      <div class="actions">
        <Button
          disabled={!answer.value?.length}
          onClick={() => request("compaction/trace", { clear: true }).then(again, again)}
        >
          Clear
        </Button>
      </div>
    </Dialog>
  );
}
