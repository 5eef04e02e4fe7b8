import { basename } from "node:path";
import * as vscode from "vscode";
import type { DiffSides } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import type { ChangeRef } from "../panelProtocol";
import { fileColumn } from "./navigation";

const SCHEME = "coding-harness-diff";

/** A document's URI holds all of this, so the extension keeps no copy of any file. */
interface Side extends ChangeRef {
  conversation: string;
  side: keyof DiffSides;
}

/** Shows a change in VS Code's diff editor, as two read-only documents. */
export class DiffEditor implements vscode.TextDocumentContentProvider {
  constructor(private readonly request: HostRequest) {}

  register(): vscode.Disposable {
    return vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { conversation, item, absolutePath, side }: Side = JSON.parse(uri.query);
    return (await this.request("diff/sides", { conversation, item, absolutePath }))[side] ?? "";
  }

  async open(conversation: string, change: ChangeRef): Promise<void> {
    const uriOf = (side: keyof DiffSides): vscode.Uri => {
      const query = JSON.stringify({ ...change, conversation, side } satisfies Side);
      return vscode.Uri.file(change.absolutePath).with({ scheme: SCHEME, query });
    };
    const title = `${basename(change.absolutePath)} (${change.approval ? "proposed" : "changes"})`;
    await vscode.commands.executeCommand("vscode.diff", uriOf("before"), uriOf("after"), title, {
      viewColumn: fileColumn(),
    });
  }

  /** Closes the tab of each proposal that no longer waits for an answer. */
  async closeSettled(waiting: string[]): Promise<void> {
    const settled = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => {
        if (!(input instanceof vscode.TabInputTextDiff) || input.modified.scheme !== SCHEME) return false;
        const { approval }: Side = JSON.parse(input.modified.query);
        return approval !== null && !waiting.includes(approval);
      });
    await vscode.window.tabGroups.close(settled, true);
  }
}
