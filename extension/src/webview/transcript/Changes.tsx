import type { JSX } from "preact";
import type { ChangeKind, FileSummary } from "../../generated/protocol";
import { post } from "../bridge";
import { Exact } from "../code/Exact";
import { Icon, IconButton } from "../controls";
import { Limited } from "../Limited";
import { revert } from "../undo/actions";

export const CHANGE_ICONS: Record<ChangeKind, { name: string; label: string }> = {
  create: { name: "diff-added", label: "Created" },
  modify: { name: "diff-modified", label: "Modified" },
  delete: { name: "diff-removed", label: "Deleted" },
};

export function openDiff(
  item: string,
  { absolutePath }: FileSummary,
  approval: string | null = null,
  isEditable = false,
): void {
  post({ type: "openDiff", change: { item, absolutePath, approval, isEditable } });
}

export function LineCounts({ files }: { files: FileSummary[] }): JSX.Element {
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  return (
    <span class="line-counts">
      {total("added") > 0 && <span class="added">+{total("added")}</span>}
      {total("removed") > 0 && <span class="removed">−{total("removed")}</span>}
    </span>
  );
}

/** The files that an item changed. Each opens in the diff editor, and can be reverted alone. */
export function Changes({ item, files }: { item: string; files: FileSummary[] }): JSX.Element | null {
  if (files.length === 0) return null;
  const row = (file: FileSummary): JSX.Element => (
    <li key={file.absolutePath}>
      <button type="button" class="row" title={`Open ${file.path} in diff editor`} onClick={() => openDiff(item, file)}>
        <Icon {...CHANGE_ICONS[file.kind]} />
        <span class="truncate">
          <Exact text={file.path} oneLine />
        </span>
        <LineCounts files={[file]} />
      </button>
      <IconButton icon="discard" label={`Revert ${file.path}`} onClick={() => revert(item, file.absolutePath)} />
    </li>
  );
  return (
    <ul class="changes" aria-label="Changed files">
      <Limited all={files} first={8} row={row} />
    </ul>
  );
}
