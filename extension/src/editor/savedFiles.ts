import * as vscode from "vscode";
import type { Supervisor } from "../host/supervisor";
import { isFile, pathsOf } from "./documents";

/** The host asks only about the time that one command ran, so the oldest entries can go. */
const MAX_FILES = 10_000;

/** When the user last changed each file through the editor, so that a command is not blamed for it. */
export class SavedFiles {
  private readonly times = new Map<string, number>();

  register(): vscode.Disposable {
    const { workspace } = vscode;
    return vscode.Disposable.from(
      // The file is on disk before the editor says so, and a command may end in between.
      workspace.onWillSaveTextDocument(({ document }) => this.note([document.uri])),
      workspace.onDidSaveTextDocument(({ uri }) => this.note([uri])),
      workspace.onDidSaveNotebookDocument(({ uri }) => this.note([uri])),
      workspace.onDidCreateFiles(({ files }) => this.note(files)),
      workspace.onDidDeleteFiles(({ files }) => this.note(files)),
      workspace.onDidRenameFiles(({ files }) => this.note(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
    );
  }

  since(ms: number): Promise<string[]> {
    return pathsOf([...this.times].filter(([, time]) => time >= ms).map(([uri]) => vscode.Uri.parse(uri)));
  }

  private note(uris: readonly vscode.Uri[]): void {
    for (const key of uris.map(String)) {
      this.times.delete(key);
      this.times.set(key, Date.now());
    }
    for (const oldest of this.times.keys()) {
      if (this.times.size <= MAX_FILES) break;
      this.times.delete(oldest);
    }
  }
}

/** Shows the host both sides of each save, so that it can tell the user's lines from a running command's. */
export function reportSaves(host: Supervisor): vscode.Disposable {
  const report = async ({ uri }: vscode.TextDocument, isWritten: boolean): Promise<void> => {
    // A save never fails for this: without it, the host takes the whole change for the user's.
    if (isFile(uri) && host.state.kind === "ready")
      await host.request("file/noteSave", { path: uri.fsPath, isWritten }).catch(() => {});
  };
  return vscode.Disposable.from(
    vscode.workspace.onWillSaveTextDocument((event) => event.waitUntil(report(event.document, false))),
    vscode.workspace.onDidSaveTextDocument((document) => report(document, true)),
  );
}
