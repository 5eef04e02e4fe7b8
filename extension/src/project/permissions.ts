import * as vscode from "vscode";
import { openOrStart } from "../editor/navigation";
import type { Mode, PermissionState } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import { MODES } from "../labels";

const EMPTY_RULES = '{\n  "version": 1,\n  "rules": []\n}\n';

/** Chooses the mode, accepts project files and opens the rules. The host keeps all three. */
export class Permissions {
  private readonly described = new vscode.EventEmitter<PermissionState>();
  readonly onDidDescribe = this.described.event;

  constructor(private readonly request: HostRequest) {}

  async describe(): Promise<PermissionState> {
    return this.announce(await this.request("permissions/describe", {}));
  }

  async setMode(mode: Mode | null): Promise<void> {
    this.announce(await this.request("permissions/setMode", { mode }));
  }

  /** A refusal means that the file has changed since it was shown, so the new content is shown instead. */
  async accept(hash: string): Promise<void> {
    await this.request("permissions/accept", { hash }).finally(() => this.describe());
  }

  async chooseMode(): Promise<void> {
    const { mode, origin, workspaceDefault } = await this.describe();
    const chosen = origin === "remembered" ? mode : null;
    const modes = Object.entries(MODES).map(([mode, { icon, label, detail }]) => ({
      mode: mode as Mode,
      label: `$(${icon}) ${label}`,
      detail,
    }));
    const fallback = {
      mode: null,
      label: `$(discard) Workspace default (${MODES[workspaceDefault].label})`,
      detail: "Forget the choice, and follow the workspace's rules file",
    };
    const rows = [...modes, fallback].map((row) => ({ ...row, description: row.mode === chosen ? "current" : "" }));
    const rules: vscode.QuickPickItem[] = [
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      { label: "$(law) Permission Rules…", detail: "Allow or deny single commands and paths" },
    ];
    const picked = await vscode.window.showQuickPick([...rows, ...rules], {
      title: "Mode",
      placeHolder: "How much runs without asking?",
    });
    const row = rows.find((each) => each === picked);
    if (picked) await (row ? this.setMode(row.mode) : this.openRules());
  }

  async openRules(): Promise<void> {
    const { projectRulesPath, userRulesPath } = await this.describe();
    const rows = [
      { label: "Project rules", detail: "Shared with everyone who has the project", path: projectRulesPath },
      { label: "My rules", detail: "Yours alone, for this workspace, and kept outside it", path: userRulesPath },
    ];
    const row = await vscode.window.showQuickPick(rows, { title: "Permission Rules" });
    if (row) await openOrStart(row.path, EMPTY_RULES);
  }

  private announce(state: PermissionState): PermissionState {
    this.described.fire(state);
    return state;
  }
}
