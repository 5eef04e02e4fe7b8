import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { messageOf } from "../../format";
import type { UndoFile, UndoTarget } from "../../generated/protocol";
import { inTurn } from "../../inTurn";
import { conversationId, request } from "../bridge";
import { addToDraft } from "../composer/draft";
import { Button, Link, once } from "../controls";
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
  if (outcome === "notCaptured") return 2;
  return uncertain || (outcome !== "restore" && outcome !== "merge") ? 0 : 1;
}

function Confirmation({ initial, editing }: { initial: UndoTarget; editing?: UserItem }): JSX.Element {
  const [scope, setScope] = useState(initial);
  const [included, setIncluded] = useState<string[]>([]);
  const target = useMemo<UndoTarget>(
    () => (included.length > 0 ? { kind: "including", target: scope, absolutePaths: included } : scope),
    [scope, included],
  );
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
    const conversation = conversationId.value;
    setApplying(true);
    try {
      const message = editing && (await asDraft(editing));
      // After a switch, the target would name a step of another chat.
      if (conversation !== conversationId.value) return;
      await request("undo/apply", { target, fingerprint, skip });
      if (message) addToDraft(message, conversation);
      following.value = true;
      dialog.close();
      requestAnimationFrame(focusComposer);
    } catch (cause) {
      setFailure({ text: messageOf(cause) });
      setApplying(false);
    }
  };
  const choiceOf = ({ absolutePath: path, outcome }: UndoFile): { isChosen: boolean; toggle(): void } => {
    const toggled = (paths: string[]): string[] =>
      paths.includes(path) ? paths.filter((each) => each !== path) : [...paths, path];
    // What may be the user's own work starts unticked, and the host plans it only once it is ticked.
    return outcome === "leftOut" || included.includes(path)
      ? { isChosen: included.includes(path), toggle: () => setIncluded(toggled(included)) }
      : { isChosen: !skip.includes(path), toggle: () => setSkip(toggled(skip)) };
  };
  const leftOut = shown?.files.filter(({ outcome }) => outcome === "leftOut").map((file) => file.absolutePath) ?? [];
  const hasEffect =
    shown?.rewinds || shown?.files.some(({ change, absolutePath }) => change && !skip.includes(absolutePath));
  // A path can have a second row for what is left out or held back. Ticking one keeps its key, and so the focus.
  const keyOf = ({ absolutePath, outcome }: UndoFile): string =>
    `${outcome === "leftOut" || included.includes(absolutePath)} ${outcome === "heldBack"} ${absolutePath}`;
  const verb = scope.kind === "rewind" ? "Rewind" : "Revert";
  const problem = error ?? failure?.text;

  return (
    <Dialog title={editing ? "Edit this message" : (shown?.title ?? verb)}>
      {scope.kind === "rewind" && <RewindScope target={scope} onChange={setScope} isEditing={!!editing} />}
      {scope.kind === "item" && scope.absolutePath && (
        <HunkScope target={scope} onChange={setScope} absolutePath={scope.absolutePath} />
      )}
      <Failure text={problem} />
      {!shown && !error && <p class="muted">Comparing files…</p>}
      {shown?.files.length === 0 && <p class="muted">No file changes.</p>}
      {shown?.files[0] && (
        <ul class="undo-files" aria-label="Files" aria-busy={isStale}>
          <Limited
            all={shown.files.toSorted((a, b) => urgency(a) - urgency(b) || a.path.localeCompare(b.path))}
            first={50}
            row={(file) => <UndoFileRow key={keyOf(file)} file={file} target={target} choice={choiceOf(file)} />}
          />
        </ul>
      )}
      {leftOut.length > 1 && (
        <Link onClick={() => setIncluded([...included, ...leftOut])}>Tick all {leftOut.length} that may be yours</Link>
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
