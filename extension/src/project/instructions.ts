import { join } from "node:path";
import * as vscode from "vscode";
import { openOrStart, revealFile } from "../editor/navigation";
import { workspaceRoots } from "../editor/settings";
import { plainText, plural } from "../format";
import type { InstructionFile, InstructionFiles } from "../generated/protocol";
import { Problem } from "../host/failures";
import type { HostRequest } from "../host/process";
import { INSTRUCTION_STATES, instructionsSummary } from "../labels";

type Row = vscode.QuickPickItem & { file: InstructionFile };

function rowOf(file: InstructionFile): Row {
  const size = file.bytes < 1000 ? plural(file.bytes, "byte") : `${(file.bytes / 1000).toFixed(1)} kB`;
  const description = [file.scope, size, INSTRUCTION_STATES[file.state]].filter(Boolean).join(" · ");
  return { label: file.path, description, file };
}

/** Opens and pins instruction files. The host finds them, and reads them anew for each task. */
export class Instructions {
  private readonly listed = new vscode.EventEmitter<InstructionFiles>();
  readonly onDidList = this.listed.event;

  constructor(private readonly request: HostRequest) {}

  async list(): Promise<InstructionFiles> {
    const found = await this.request("instructions/list", {});
    this.listed.fire(found);
    return found;
  }

  async reload(): Promise<void> {
    const found = await this.list();
    if (found.problem) throw new Problem(found.problem);
    void vscode.window.showInformationMessage(plainText(instructionsSummary(found)));
  }

  async open(): Promise<void> {
    const { files } = await this.list();
    if (files.length === 0) return this.offerNewFile();
    const rows = files.map(rowOf);
    const row = rows.length > 1 ? await vscode.window.showQuickPick(rows, { title: "Agent Instructions" }) : rows[0];
    if (row) await revealFile(row.file.absolutePath, null);
  }

  /** Ticking every file lifts the pin, so that files added later are sent too. */
  async choose(): Promise<void> {
    const { files, pinned } = await this.list();
    if (files.length === 0 && !pinned) return this.offerNewFile();
    const rows = files.map((file) => ({ ...rowOf(file), picked: file.state !== "notPinned" }));
    const chosen = await vscode.window.showQuickPick(rows, {
      title: "Instruction files to send",
      placeHolder: "Tick some to pin them, or all to use every file that is found",
      canPickMany: true,
    });
    if (!chosen) return;
    const paths = chosen.length === files.length ? null : chosen.map(({ file }) => file.absolutePath);
    await this.request("instructions/pin", { paths });
    await this.list();
  }

  private async offerNewFile(): Promise<void> {
    const [root] = workspaceRoots();
    if (!root) throw new Error("Open a folder first. Instruction files belong to a workspace.");
    const text = "No instruction file was found. What you write in AGENTS.md is sent with every task.";
    if (await vscode.window.showInformationMessage(text, "New AGENTS.md"))
      await openOrStart(join(root, "AGENTS.md"), "");
  }
}
