import * as vscode from "vscode";
import { ChatAnswers, type ShownChat } from "../chat/shown";
import { openOrStart } from "../editor/navigation";
import type { Mode, PermissionState } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import { MODES } from "../labels";

const EMPTY_RULES = '{\n  "version": 1,\n  "rules": []\n}\n';

/** Chooses a chat's mode, accepts project files and opens the rules. The host keeps all three. */
export class Permissions {
  private readonly described = new vscode.EventEmitter<PermissionState>();
  readonly onDidDescribe = this.described.event;
  private readonly answers: ChatAnswers<PermissionState>;

  constructor(
    private readonly request: HostRequest,
    private readonly shown: ShownChat,
  ) {
    this.answers = new ChatAnswers(shown, (state) => this.described.fire(state));
  }

  async describe(id?: string | null): Promise<PermissionState> {
    const conversation = id ?? (await this.shown.id());
    return this.answers.ask(conversation, () => this.request("permissions/describe", { conversation }));
  }

  async setMode(conversation: string | null, mode: Mode | null): Promise<void> {
    await this.answers.ask(conversation, () => this.request("permissions/setMode", { conversation, mode }));
  }

  /** A refusal means that the file has changed since it was shown, so the new content is shown instead. */
  async accept(conversation: string | null, hash: string): Promise<void> {
    await this.request("permissions/accept", { conversation, hash }).finally(() => this.describe());
  }

  async chooseMode(): Promise<void> {
    const conversation = await this.shown.id();
    const { mode, origin, workspaceDefault } = await this.describe(conversation);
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
    if (picked) await (row ? this.setMode(conversation, row.mode) : this.openRules());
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
}
