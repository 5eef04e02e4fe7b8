import * as vscode from "vscode";
import { editorPath, findReference } from "./paths";
import { workspaceRoots } from "./settings";

/** A file opens beside the chat's tab, never on top of it. */
export function fileColumn(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (!(activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview)) return vscode.ViewColumn.Active;
  return all.find((group) => group !== activeTabGroup)?.viewColumn ?? vscode.ViewColumn.Beside;
}

export async function revealFile(path: string, line: number | null, preserveFocus = false): Promise<void> {
  const uri = vscode.Uri.file(await editorPath(path, workspaceRoots()));
  const row = Math.max((line ?? 1) - 1, 0);
  const selection = line === null ? undefined : new vscode.Range(row, 0, row, 0);
  await vscode.commands.executeCommand("vscode.open", uri, { selection, preserveFocus, viewColumn: fileColumn() });
}

export async function openReference(reference: string, line: number | null): Promise<void> {
  const path = findReference(reference, workspaceRoots());
  // A bare file name may be anywhere in the project, which Quick Open knows how to search.
  if (path) await revealFile(path, line);
  else await vscode.commands.executeCommand("workbench.action.quickOpen", line ? `${reference}:${line}` : reference);
}

export async function insertAtCursor(editor: vscode.TextEditor | undefined, text: string): Promise<void> {
  if (!editor) throw new Error("Open a file and place the cursor where the code should go.");
  await editor.edit((edit) => edit.replace(editor.selection, text));
}
