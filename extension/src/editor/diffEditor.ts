import { basename } from "node:path";
import * as vscode from "vscode";
import type { DiffSides } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import type { ChangeRef } from "../panelProtocol";
import { fileColumn } from "./navigation";
import { Proposals } from "./proposals";

const SCHEME = "coding-harness-diff";

/** A document's URI holds all of this, so the extension keeps no copy of any file. */
interface Side extends ChangeRef {
  conversation: string;
  side: keyof DiffSides;
}

function sideUri(side: Side): vscode.Uri {
  return vscode.Uri.file(side.absolutePath).with({ scheme: SCHEME, query: JSON.stringify(side) });
}

/** The approval that a tab shows the proposal of. */
export function approvalIn({ input }: vscode.Tab): string | null {
  if (!(input instanceof vscode.TabInputTextDiff) || input.original.scheme !== SCHEME) return null;
  return (JSON.parse(input.original.query) as Side).approval;
}

/** Shows changes in VS Code's diff editor. Only a proposal's new text can be edited. */
export class DiffEditor implements vscode.TextDocumentContentProvider {
  readonly proposals = new Proposals();

  constructor(private readonly request: HostRequest) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      this.proposals.register(),
    );
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    return (await this.textOf(JSON.parse(uri.query))) ?? "";
  }

  async open(conversation: string, change: ChangeRef): Promise<void> {
    const { approval, absolutePath } = change;
    const after: Side = { ...change, conversation, side: "after" };
    const proposed = approval === null ? null : await this.textOf(after);
    await vscode.commands.executeCommand(
      "vscode.diff",
      sideUri({ ...after, side: "before" }),
      approval === null || proposed === null ? sideUri(after) : this.proposals.add(approval, absolutePath, proposed),
      `${basename(absolutePath)} (${approval ? "proposed" : "changes"})`,
      { viewColumn: fileColumn() },
    );
  }

  /** Closes the tab of each proposal that no longer waits for an answer. */
  async closeSettled(waiting: string[]): Promise<void> {
    const settled = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter((tab) => {
        const approval = approvalIn(tab);
        return approval !== null && !waiting.includes(approval);
      });
    await this.proposals.keepOnly(waiting);
    await vscode.window.tabGroups.close(settled, true);
  }

  private async textOf({ conversation, item, absolutePath, side }: Side): Promise<string | null> {
    return (await this.request("diff/sides", { conversation, item, absolutePath }))[side];
  }
}
