import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Approval, Decision, Proposal } from "../../generated/protocol";
import { proposalWording } from "../../labels";
import { post } from "../bridge";
import { DiffView } from "../code/DiffView";
import { Exact, Spans } from "../code/Exact";
import { highlight } from "../code/highlight";
import { Button, Icon, IconButton, isSubmitKey } from "../controls";
import { focusComposer, following } from "../state";
import { LineCounts, openDiff } from "./Changes";

const ICONS: Record<Proposal["kind"], string> = { edit: "edit", command: "terminal", read: "eye" };

/** The card never takes the focus, so a key that was meant for the composer cannot approve it. */
export function ApprovalCard({ item, approval }: { item: string; approval: Approval }): JSX.Element {
  const { id, proposal, reason } = approval;
  const { request, accept } = proposalWording(proposal);
  const [isNoting, setNoting] = useState(false);
  const note = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (isNoting) note.current?.focus();
  }, [isNoting]);

  const answer = (decision: Decision): void => {
    post({ type: "answer", approval: id, decision });
    following.value = true;
    focusComposer();
  };
  const reject = (): void => answer({ kind: "reject", note: note.current?.value.trim() || null });
  // The second half of a double click could land on the next card, unread.
  const once = (action: () => void) => (event: MouseEvent) => event.detail <= 1 && action();

  return (
    <section class="approval" aria-label={`Approval to ${request}`}>
      <header>
        <Icon name={ICONS[proposal.kind]} />
        <span class="question">{request}?</span>
        {proposal.kind === "edit" && (
          <>
            <LineCounts files={[proposal.file]} />
            <IconButton icon="diff" label="Open in diff editor" onClick={() => openDiff(item, proposal.file, id)} />
          </>
        )}
      </header>
      <Proposed proposal={proposal} />
      <footer>
        {reason && (
          <p class="reason">
            <Icon name="shield" />
            <span>
              <Exact text={reason} />
            </span>
          </p>
        )}
        {isNoting && (
          <input
            ref={note}
            aria-label="Note for the model"
            placeholder="What to do instead (Enter rejects)"
            onKeyDown={(event) => isSubmitKey(event) && reject()}
          />
        )}
        <div class="actions">
          <Button primary onClick={once(() => answer({ kind: "approve" }))}>
            {accept}
          </Button>
          <Button onClick={once(reject)}>Reject</Button>
          {!isNoting && (
            <button type="button" class="link" onClick={() => setNoting(true)}>
              Reject with a note
            </button>
          )}
        </div>
      </footer>
    </section>
  );
}

function Path({ path, prefix }: { path: string; prefix?: string }): JSX.Element {
  return (
    <p class="path">
      {prefix && <span class="muted">{prefix} </span>}
      <Exact text={path} oneLine />
    </p>
  );
}

function Proposed({ proposal }: { proposal: Proposal }): JSX.Element {
  switch (proposal.kind) {
    case "edit":
      return (
        <>
          <Path path={proposal.file.path} />
          <DiffView diff={proposal.diff} path={proposal.file.path} />
        </>
      );
    case "command":
      return (
        <>
          {proposal.cwd && proposal.cwd !== "." && <Path prefix="in" path={proposal.cwd} />}
          <pre class="command">
            <Spans spans={highlight(proposal.command, "bash")} />
          </pre>
        </>
      );
    case "read":
      return <Path path={proposal.path} />;
  }
}
