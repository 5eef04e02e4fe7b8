import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Approval, Decision } from "../../generated/protocol";
import { type Action, proposalWording } from "../../labels";
import { Button, Icon, IconButton, Link, once, Remark } from "../controls";
import { onSubmitKey } from "../keys";
import { environment } from "../state";
import { LineCounts, openDiff } from "../transcript/Changes";
import { AlwaysAllow, type AlwaysChoice } from "./AlwaysAllow";
import { answerCard } from "./answer";
import { Path, Proposed } from "./Proposed";

const ICONS: Record<Action["kind"], string> = {
  edit: "edit",
  edits: "files",
  command: "terminal",
  read: "eye",
  fetch: "globe",
  call: "tools",
  save: "save",
};

/** How the user has narrowed or widened their answer. Only one way applies at a time. */
type Amendment = Extract<Decision, { kind: "approve" | "approveHunks" | "approveEdited" }> | AlwaysChoice;

interface ApprovalCardProps {
  item: string;
  approval: Approval & { proposal: Action };
  irreversible: string | null;
}

function acceptLabel(proposal: Action, amendment: Amendment): string {
  const { accept } = proposalWording(proposal);
  if (amendment.kind === "allowAlways") return `${accept} and remember`;
  if (amendment.kind !== "approveHunks" || proposal.kind !== "edit") return accept;
  return `${accept} ${amendment.hunks.length} of ${proposal.diff.hunks.length}`;
}

function isEmpty(amendment: Amendment): boolean {
  if (amendment.kind === "approveHunks") return amendment.hunks.length === 0;
  return amendment.kind === "approveEdited" && amendment.text.trim() === "";
}

/** The card never takes the focus, so a key that was meant for the composer cannot approve it. */
export function ApprovalCard({ item, approval, irreversible }: ApprovalCardProps): JSX.Element {
  const { id, proposal, reason, always } = approval;
  const { request } = proposalWording(proposal);
  const isUnconfined = proposal.kind === "command" && proposal.outsideSandbox;
  const isEditedInDiff = environment.value.editedApprovals.includes(id);
  const [chosen, amend] = useState<Amendment>({ kind: "approve" });
  const amendment: Amendment = isEditedInDiff ? { kind: "approve" } : chosen;
  const [isNoting, setNoting] = useState(false);
  const note = useRef<HTMLInputElement>(null);
  const footer = useRef<HTMLElement>(null);
  // The link that opened a field is gone, so the focus moves into that field.
  useLayoutEffect(() => note.current?.focus(), [isNoting]);
  useLayoutEffect(
    () => footer.current?.querySelector<HTMLElement>("textarea, [type=radio]")?.focus(),
    [amendment.kind],
  );

  const answer = (decision: Decision): void => answerCard(id, decision);
  const reject = (): void => answer({ kind: "reject", note: note.current?.value.trim() || null });

  const allHunks = proposal.kind === "edit" && proposal.diff.omittedLines === 0 ? [...proposal.diff.hunks.keys()] : [];
  const hunkChoice = {
    kept: amendment.kind === "approveHunks" ? amendment.hunks : allHunks,
    onChange: (hunks: number[]) =>
      amend(hunks.length < allHunks.length ? { kind: "approveHunks", hunks } : { kind: "approve" }),
  };
  const isPlain = amendment.kind === "approve" && !isEditedInDiff;

  return (
    <section class={isUnconfined ? "approval unconfined" : "approval"} aria-label={`Approval to ${request}`}>
      <header>
        <Icon name={isUnconfined ? "warning" : ICONS[proposal.kind]} />
        <span class="question">{request}?</span>
        {proposal.kind === "edit" && (
          <>
            <LineCounts files={[proposal.file]} />
            <IconButton
              icon="diff"
              label="Open in diff editor"
              onClick={() => openDiff(item, proposal.file, id, true)}
            />
            <Path path={proposal.file.path} />
          </>
        )}
        {proposal.kind === "edits" && <LineCounts files={proposal.edits.map(({ file }) => file)} />}
      </header>
      <Proposed
        proposal={proposal}
        onOpen={(file) => openDiff(item, file, id)}
        hunks={allHunks.length > 1 && !isEditedInDiff ? hunkChoice : undefined}
      />
      <footer ref={footer}>
        {proposal.kind === "edits" && <Remark icon="files" text="These changes are applied together or not at all." />}
        {reason && <Remark icon="shield" text={reason} />}
        {irreversible && <Remark icon="warning" text={irreversible} />}
        {isEditedInDiff && <Remark icon="edit" text="You edited this in the diff editor. That version is applied." />}
        {amendment.kind === "approveEdited" && (
          <label>
            Run this instead
            <textarea
              spellcheck={false}
              value={amendment.text}
              onInput={(event) => amend({ ...amendment, text: event.currentTarget.value })}
            />
          </label>
        )}
        {amendment.kind === "allowAlways" && <AlwaysAllow options={always} choice={amendment} onChange={amend} />}
        {isNoting && (
          <input
            ref={note}
            aria-label="Note for the model"
            placeholder="What to do instead (Enter rejects)"
            onKeyDown={onSubmitKey(reject)}
          />
        )}
        <div class="actions">
          <Button primary disabled={isEmpty(amendment)} onClick={once(() => answer(amendment))}>
            {isEditedInDiff ? "Apply my version" : acceptLabel(proposal, amendment)}
          </Button>
          <Button onClick={once(reject)}>Reject</Button>
          <div class="alternatives">
            {isPlain && proposal.kind === "edit" && proposal.file.kind !== "delete" && (
              <Link onClick={() => openDiff(item, proposal.file, id, true)}>Edit</Link>
            )}
            {isPlain && proposal.kind === "command" && !isUnconfined && (
              <Link onClick={() => amend({ kind: "approveEdited", text: proposal.command })}>Edit</Link>
            )}
            {isPlain && always.length > 0 && (
              <Link onClick={() => amend({ kind: "allowAlways", option: 0, inProject: false })}>Always allow</Link>
            )}
            {amendment.kind !== "approve" && <Link onClick={() => amend({ kind: "approve" })}>Back</Link>}
            {!isNoting && <Link onClick={() => setNoting(true)}>Reject with a note</Link>}
          </div>
        </div>
      </footer>
    </section>
  );
}
