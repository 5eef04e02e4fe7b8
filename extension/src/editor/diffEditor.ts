import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { DiffSides, FileSummary, GetDiffSides, GetUndoSides, UndoSides } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import type { ChangeRef } from "../panelProtocol";
import { uriOf } from "./documents";
import { fileColumn } from "./navigation";
import { Proposals } from "./proposals";

const SCHEME = "coding-harness-diff";

/** A document's URI holds all of this, so the extension keeps no copy of any file. */
type Side =
  | { change: GetDiffSides; side: keyof DiffSides; approval?: string | null }
  /** These follow the disk, and VS Code reads a URI only once, so each look gets its own. */
  | { undo: GetUndoSides; side: keyof UndoSides; look: string };

function sideUri(side: Side): vscode.Uri {
  const { absolutePath } = "undo" in side ? side.undo : side.change;
  return vscode.Uri.file(absolutePath).with({ scheme: SCHEME, query: JSON.stringify(side) });
}

async function showDiff(before: vscode.Uri, after: vscode.Uri, kind: string): Promise<void> {
  const title = `${basename(before.path)} (${kind})`;
  await vscode.commands.executeCommand("vscode.diff", before, after, title, { viewColumn: fileColumn() });
}

/** The approval that a tab shows the proposal of. */
export function approvalIn({ input }: vscode.Tab): string | null {
  if (!(input instanceof vscode.TabInputTextDiff) || input.original.scheme !== SCHEME) return null;
  return JSON.parse(input.original.query).approval ?? null;
}

/** Shows changes in VS Code's diff and merge editors. Only a proposal and the result of a merge can be edited. */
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
    const side: Side = JSON.parse(uri.query);
    if ("undo" in side) return (await this.request("undo/sides", side.undo))[side.side] ?? "";
    return (await this.request("diff/sides", side.change))[side.side] ?? "";
  }

  async open(conversation: string, { item, absolutePath, approval, isEditable }: ChangeRef): Promise<void> {
    const change = { conversation, item, absolutePath };
    const proposed = isEditable ? (await this.request("diff/sides", change)).after : null;
    await showDiff(
      sideUri({ change, side: "before", approval }),
      approval === null || proposed === null
        ? sideUri({ change, side: "after", approval })
        : this.proposals.add(approval, absolutePath, proposed),
      approval ? "proposed" : "changes",
    );
  }

  /** Opens all that an item changed in the multi-file diff. */
  async review(conversation: string, item: string, files: FileSummary[]): Promise<void> {
    const resources = files.map(({ absolutePath, kind }) => {
      const change = { conversation, item, absolutePath };
      const before = kind === "create" ? undefined : sideUri({ change, side: "before" });
      const after = kind === "delete" ? undefined : sideUri({ change, side: "after" });
      return [vscode.Uri.file(absolutePath), before, after];
    });
    await vscode.commands.executeCommand("vscode.changes", "Task changes", resources);
  }

  /** Shows what an undo would do to a file. A conflict opens as a merge, whose result is the file itself. */
  async openUndo(undo: GetUndoSides): Promise<void> {
    const look = randomUUID();
    const uri = (side: keyof UndoSides): vscode.Uri => sideUri({ undo, side, look });
    if ((await this.request("undo/sides", undo)).base === null)
      return showDiff(uri("current"), uri("reverted"), "if reverted");
    // There is no public API for the merge editor. VS Code's own Git extension uses this command.
    await vscode.commands.executeCommand("_open.mergeEditor", {
      base: uri("base"),
      input1: { uri: uri("reverted"), title: "Reverted" },
      input2: { uri: uri("current"), title: "Yours" },
      output: await uriOf(undo.absolutePath),
    });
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
}
