import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../format";
import type { UndoFile, UndoTarget } from "../../generated/protocol";
import { inTurn } from "../../inTurn";
import { request } from "../bridge";
import { addToDraft } from "../composer/draft";
import { Button, once } from "../controls";
import { Dialog } from "../dialogs/Dialog";
import { Limited } from "../Limited";
import type { UserItem } from "../state";
import { dialog, focusComposer, following, undoRequest } from "../state";
import { Failure } from "../transcript/NoticeCard";
import { useAnswer } from "../useAnswer";
import { asDraft } from "./actions";
import { HunkScope, RewindScope } from "./Scope";
import { UndoFileRow } from "./UndoFileRow";

/** The host plans one undo of a conversation at a time, and refuses a second. */
const plan = inTurn();

/** What needs a decision comes first, and what this undo does not cover last. */
function urgency({ outcome, uncertain }: UndoFile): number {
  if (outcome === "notCaptured" || outcome === "leftOut") return 2;
  return uncertain || outcome === "conflict" || outcome === "failed" ? 0 : 1;
}

function Confirmation({ initial, editing }: { initial: UndoTarget; editing?: UserItem }): JSX.Element {
  const [target, setTarget] = useState(initial);
  const [skip, setSkip] = useState<string[]>([]);
  const [failure, setFailure] = useState<{ text: string }>();
  const [isApplying, setApplying] = useState(false);
  // A failure asks again, since its usual cause is a file that changed under the preview.
  const {
    value: shown,
    error,
    isStale,
  } = useAnswer(() => plan(() => request("undo/preview", { target })), [target, failure]);

  const apply = async (fingerprint: string): Promise<void> => {
    setApplying(true);
    try {
      const message = editing && (await asDraft(editing));
      await request("undo/apply", { target, fingerprint, skip });
      if (message) addToDraft(message);
      following.value = true;
      dialog.close();
      requestAnimationFrame(focusComposer);
    } catch (cause) {
      setFailure({ text: messageOf(cause) });
      setApplying(false);
    }
  };
  const choiceOf = (path: string): { isChosen: boolean; toggle(): void } => ({
    isChosen: !skip.includes(path),
    toggle: () => setSkip(skip.includes(path) ? skip.filter((each) => each !== path) : [...skip, path]),
  });
  const hasEffect =
    shown?.rewinds || shown?.files.some(({ change, absolutePath }) => change && !skip.includes(absolutePath));
  const verb = target.kind === "rewind" ? "Rewind" : "Revert";
  const problem = error ?? failure?.text;

  return (
    <Dialog title={editing ? "Edit this message" : (shown?.title ?? verb)}>
      {target.kind === "rewind" && <RewindScope target={target} onChange={setTarget} isEditing={!!editing} />}
      {target.kind === "item" && target.absolutePath && (
        <HunkScope target={target} onChange={setTarget} absolutePath={target.absolutePath} />
      )}
      <Failure text={problem} />
      {!shown && !error && <p class="muted">Comparing files…</p>}
      {shown?.files.length === 0 && <p class="muted">No file changes.</p>}
      {shown?.files[0] && (
        <ul class="undo-files" aria-label="Files" aria-busy={isStale}>
          <Limited
            all={shown.files.toSorted((a, b) => urgency(a) - urgency(b))}
            first={50}
            row={(file) => (
              <UndoFileRow key={file.absolutePath} file={file} target={target} choice={choiceOf(file.absolutePath)} />
            )}
          />
        </ul>
      )}
      {hasEffect && <p class="meta">{shown?.rewinds && "The later messages are set aside. "}You can undo this.</p>}
      <div class="actions pinned">
        <Button
          primary
          disabled={!hasEffect || isStale || isApplying}
          onClick={once(() => shown && apply(shown.fingerprint))}
        >
          {editing ? "Rewind and edit" : verb}
        </Button>
        <Button onClick={dialog.close}>Cancel</Button>
      </div>
    </Dialog>
  );
}

/** Every revert and rewind is confirmed here, and applied only as it was shown. */
export function UndoDialog(): JSX.Element | null {
  const asked = undoRequest.value;
  return asked && <Confirmation key={asked} initial={asked.target} editing={asked.editing} />;
}
