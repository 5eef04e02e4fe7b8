// The controls that narrow what an undo covers.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { UndoTarget } from "../../generated/protocol";
import { request } from "../bridge";
import { DiffView } from "../code/DiffView";
import { useAnswer } from "../useAnswer";

interface ScopeProps<Kind> {
  target: UndoTarget & { kind: Kind };
  onChange(target: UndoTarget): void;
}

export function RewindScope({
  target,
  onChange,
  isEditing,
}: ScopeProps<"rewind"> & { isEditing: boolean }): JSX.Element {
  const part = (name: "files" | "conversation", label: string): JSX.Element => (
    <label class="choice">
      <input type="checkbox" checked={target[name]} onChange={() => onChange({ ...target, [name]: !target[name] })} />
      {label}
    </label>
  );
  return (
    <div>
      {!isEditing && part("conversation", "Rewind the conversation")}
      {part("files", isEditing ? "Rewind the files too" : "Rewind the files")}
    </div>
  );
}

export function HunkScope({
  target,
  onChange,
  absolutePath,
}: ScopeProps<"item"> & { absolutePath: string }): JSX.Element | null {
  const { item, hunk } = target;
  const { value: diff } = useAnswer(() => request("diff/hunks", { item, absolutePath }), [item, absolutePath]);
  const chosen = useMemo(
    () => diff && hunk !== null && { ...diff, hunks: diff.hunks.slice(hunk, hunk + 1), omittedLines: 0 },
    [diff, hunk],
  );
  if (!diff || diff.hunks.length < 2) return null;
  return (
    <>
      <select
        aria-label="What to revert"
        onChange={({ currentTarget: { selectedIndex } }) =>
          onChange({ ...target, hunk: selectedIndex === 0 ? null : selectedIndex - 1 })
        }
      >
        <option>All {diff.hunks.length} changes</option>
        {diff.hunks.map(({ newStart, lines }, index) => (
          <option>
            Change {index + 1}, at line {newStart + lines.findIndex(({ kind }) => kind !== "context")}
          </option>
        ))}
      </select>
      {chosen && <DiffView diff={chosen} path={absolutePath} />}
    </>
  );
}
