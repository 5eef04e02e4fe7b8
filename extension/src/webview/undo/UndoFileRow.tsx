import type { JSX } from "preact";
import type { UndoFile, UndoTarget } from "../../generated/protocol";
import { post } from "../bridge";
import { Exact } from "../code/Exact";
import { Icon, IconButton } from "../controls";

const CHANGES = { create: "Will be brought back", modify: "Will be restored", delete: "Will be deleted" };

function fateOf({ outcome, change, reason, uncertain }: UndoFile): string {
  if (outcome === "heldBack") return `Held back: ${reason}`;
  if (!change) return `Left as it is: ${reason}`;
  const fate = outcome === "merge" ? "Will be reverted, keeping later edits" : CHANGES[change];
  return uncertain ? `${fate}. Someone else may have made this change.` : fate;
}

interface UndoFileRowProps {
  file: UndoFile;
  /** Lets the row open its diff, or its merge. */
  target: UndoTarget | null;
  choice?: { isChosen: boolean; toggle(): void };
}

export function UndoFileRow({ file, target, choice }: UndoFileRowProps): JSX.Element {
  const { path, absolutePath, change, outcome, uncertain } = file;
  const isConflict = outcome === "conflict";
  const words = (
    <span>
      <Exact text={path} oneLine />
      <span class="meta">
        {uncertain && change && <Icon name="warning" />} <Exact text={fateOf(file)} />
      </span>
    </span>
  );
  return (
    <li>
      {(change || outcome === "leftOut") && choice ? (
        <label class="choice">
          <input type="checkbox" checked={choice.isChosen} onChange={choice.toggle} />
          {words}
        </label>
      ) : (
        <div class="reason">
          <Icon name="warning" />
          {words}
        </div>
      )}
      {target && (change || isConflict) && (
        <IconButton
          icon={isConflict ? "git-merge" : "diff"}
          label={isConflict ? `Merge ${path} by hand` : `Compare ${path}`}
          onClick={() => post({ type: "openUndo", target, absolutePath })}
        />
      )}
    </li>
  );
}
