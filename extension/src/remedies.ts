import * as vscode from "vscode";
import { revealFile } from "./editor/navigation";
import { SECTION } from "./editor/settings";
import { messageOf, plainText } from "./format";
import { fixesOf } from "./host/failures";
import type { Supervisor } from "./host/supervisor";
import { REMEDY_LABELS } from "./labels";
import type { ModelSetup } from "./models/setup";
import type { Remedy } from "./panelProtocol";
import type { Instructions } from "./project/instructions";

/** Shows failures with the buttons that fix them, and does what those buttons say. */
export class Remedies {
  constructor(
    private readonly host: Supervisor,
    private readonly setup: ModelSetup,
    private readonly instructions: Instructions,
    private readonly log: vscode.OutputChannel,
  ) {}

  async apply(remedy: Remedy): Promise<unknown> {
    switch (remedy.kind) {
      case "setApiKey":
        return this.setup.setApiKey();
      case "chooseModel":
        return this.setup.chooseModel();
      case "useOfflinePlanner":
        return this.setup.useOfflinePlanner();
      case "chooseInstructions":
        return this.instructions.choose();
      case "chooseAgent":
      case "reviewProject":
      case "revertLastTask":
        return vscode.commands.executeCommand(`${SECTION}.${remedy.kind}`);
      case "openSetting":
        return vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.${remedy.key}`);
      case "openFile":
        return revealFile(remedy.path, remedy.line);
      case "manageTrust":
        return vscode.commands.executeCommand("workbench.trust.manage");
      case "openFolder":
        return vscode.commands.executeCommand("vscode.openFolder");
      case "restartHost":
        return this.host.restart();
      case "showLog":
        return this.log.show();
    }
  }

  /** Runs something that the user asked for. If it fails, they are told why. */
  async attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      void this.report(error);
    }
  }

  private async report(error: unknown): Promise<void> {
    const message = messageOf(error);
    this.log.appendLine(message);
    const remedies: Remedy[] = [...fixesOf(error), { kind: vscode.workspace.isTrusted ? "showLog" : "manageTrust" }];
    const buttons = remedies.map((remedy) => ({ title: REMEDY_LABELS[remedy.kind], remedy }));
    const chosen = await vscode.window.showErrorMessage(plainText(message), ...buttons);
    if (chosen) await this.attempt(() => this.apply(chosen.remedy));
  }
}
