import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { uriOf } from "./documents";
import { findReference } from "./paths";
import { workspaceRoots } from "./settings";

/** A file opens beside the chat's tab, never on top of it. */
export function fileColumn(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (!(activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview)) return vscode.ViewColumn.Active;
  return all.find((group) => group !== activeTabGroup)?.viewColumn ?? vscode.ViewColumn.Beside;
}

export async function revealFile(path: string, line: number | null, preserveFocus = false): Promise<void> {
  const uri = await uriOf(path);
  const row = Math.max((line ?? 1) - 1, 0);
  const selection = line === null ? undefined : new vscode.Range(row, 0, row, 0);
  await vscode.commands.executeCommand("vscode.open", uri, { selection, preserveFocus, viewColumn: fileColumn() });
}

/** A file that does not exist opens unsaved, so that nothing is written until the user says so. */
export async function openOrStart(path: string, template: string): Promise<void> {
  if (existsSync(path)) return revealFile(path, null);
  const editor = await vscode.window.showTextDocument((await uriOf(path)).with({ scheme: "untitled" }), {
    viewColumn: fileColumn(),
  });
  if (!editor.document.getText()) await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), template));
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
