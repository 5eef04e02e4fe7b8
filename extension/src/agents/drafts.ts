import { existsSync } from "node:fs";
import * as vscode from "vscode";

export const DRAFT_SCHEME = "coding-harness-draft";

export function fileOf(draft: vscode.Uri): vscode.Uri {
  return draft.with({ scheme: "file" });
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

const { fs } = vscode.workspace;

/**
 * A draft is a file that reads as empty until it is first saved.
 * An untitled document would not do: VS Code opens a text tab for it beside any form.
 */
export const DRAFTS: vscode.FileSystemProvider = {
  onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
  watch: () => vscode.Disposable.from(),
  stat: (uri) =>
    existsSync(uri.fsPath) ? fs.stat(fileOf(uri)) : { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 },
  readFile: (uri) => (existsSync(uri.fsPath) ? fs.readFile(fileOf(uri)) : new Uint8Array()),
  writeFile: (uri, content) => fs.writeFile(fileOf(uri), content),
  readDirectory: refuse,
  createDirectory: refuse,
  delete: refuse,
  rename: refuse,
};
