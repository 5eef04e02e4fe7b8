// The editor's documents, by the host's canonical paths.

import * as vscode from "vscode";
import { canonical, editorPath, isWithin } from "./paths";
import { workspaceRoots } from "./settings";

export function isFile(uri: vscode.Uri): boolean {
  return uri.scheme === "file";
}

export async function uriOf(path: string): Promise<vscode.Uri> {
  return vscode.Uri.file(await editorPath(path, workspaceRoots()));
}

export async function pathsOf(uris: vscode.Uri[]): Promise<string[]> {
  return [...new Set(await Promise.all(uris.filter(isFile).map((uri) => canonical(uri.fsPath))))];
}

export function filesInTabs(): vscode.Uri[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? [input.uri] : []));
}

export function unsavedDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((document) => document.isDirty && isFile(document.uri));
}

async function find(documents: readonly vscode.TextDocument[], path: string): Promise<vscode.TextDocument | undefined> {
  for (const document of documents) {
    if (isFile(document.uri) && isWithin(path, await canonical(document.uri.fsPath))) return document;
  }
  return undefined;
}

export async function unsavedText(path: string): Promise<string | null> {
  return (await find(unsavedDocuments(), path))?.getText() ?? null;
}

export async function save(path: string): Promise<null> {
  const document = await find(unsavedDocuments(), path);
  if (document && !(await document.save())) throw new Error(`The editor could not save ${path}.`);
  return null;
}

/** The encoding that the user set or reopened the file with. One that VS Code may have guessed does not count. */
export async function namedEncoding(path: string): Promise<string | null> {
  const document = await find(vscode.workspace.textDocuments, path);
  const files = vscode.workspace.getConfiguration("files", document ?? (await uriOf(path)));
  const encoding = document && !files.get("autoGuessEncoding") ? document.encoding : files.get("encoding", "utf8");
  return encoding.startsWith("utf") ? null : encoding;
}

export function hasSameLines(one: string, other: string): boolean {
  const [first, second] = [one, other].map((text) => text.replace(/\r\n?/g, "\n"));
  return first === second;
}
