import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as vscode from "vscode";
import { loadPage } from "../chat/page";
import { uriOf } from "../editor/documents";
import { canonical } from "../editor/paths";
import type { Agents } from "../generated/protocol";
import { detailOf } from "./chooser";
import { DRAFT_SCHEME, DRAFTS, fileOf } from "./drafts";
import { type AgentServices, AgentSession } from "./session";

const EDITOR_ID = "codingHarness.agent";

/** Lists the agent files, and shows one as a form over its text document. */
export class AgentManager implements vscode.CustomTextEditorProvider {
  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly services: AgentServices,
  ) {}

  register(): vscode.Disposable {
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    return vscode.Disposable.from(
      vscode.window.registerCustomEditorProvider(EDITOR_ID, this, options),
      vscode.workspace.registerFileSystemProvider(DRAFT_SCHEME, DRAFTS, { isCaseSensitive: true }),
      vscode.workspace.onDidSaveTextDocument(
        ({ uri }) => uri.scheme === DRAFT_SCHEME && this.services.remedies.attempt(() => this.replaceDraft(uri)),
      ),
    );
  }

  async resolveCustomTextEditor(document: vscode.TextDocument, panel: vscode.WebviewPanel): Promise<void> {
    const path = await canonical(document.uri.fsPath);
    const session = new AgentSession(document, path, panel.webview, this.services).register();
    panel.onDidDispose(() => session.dispose());
    await loadPage(panel.webview, this.extensionUri, "agent");
  }

  async manage(): Promise<void> {
    const found = await this.services.chooser.list();
    const rows = found.agents.map((agent) => ({
      label: `$(${agent.problem ? "error" : "hubot"}) ${agent.displayName}`,
      description: [basename(agent.absolutePath), agent.name === found.active && "in use"].filter(Boolean).join(" · "),
      detail: detailOf(agent),
      run: async () => this.open(await uriOf(agent.absolutePath)),
    }));
    const row = await vscode.window.showQuickPick(
      [...rows, { label: "$(add) New Agent…", run: () => this.create(found) }],
      { title: "Manage Agents", placeHolder: "Edit an agent, or make a new one", matchOnDescription: true },
    );
    await row?.run();
  }

  /** The new file opens unsaved, so that nothing is written until the user says so. */
  private async create({ agents, folder }: Agents): Promise<void> {
    const pathOf = (name: string): string => join(folder, `${name}.yaml`);
    const name = await vscode.window.showInputBox({
      title: "New Agent",
      prompt: "Its name, for the file and for --agent.",
      placeHolder: "reviewer",
      validateInput: (name) => {
        if (!/^\p{L}[\p{L}\p{N}_-]*$/u.test(name)) return "Start with a letter, then use letters, digits, - and _.";
        const isTaken = agents.some((agent) => agent.name === name) || existsSync(pathOf(name));
        return isTaken ? "An agent already has this name." : undefined;
      },
    });
    if (!name) return;
    const scalar = /^(true|false|null)$/i.test(name) ? `"${name}"` : name;
    const draft = (await uriOf(pathOf(name))).with({ scheme: DRAFT_SCHEME });
    await this.open(draft);
    if ((await vscode.workspace.openTextDocument(draft)).getText()) return;
    const edit = new vscode.WorkspaceEdit();
    edit.insert(draft, new vscode.Position(0, 0), `kind: Harness\nname: ${scalar}\n`);
    await vscode.workspace.applyEdit(edit);
  }

  /** Once a draft is saved, its tabs make way for the file's own. */
  private async replaceDraft(draft: vscode.Uri): Promise<void> {
    await this.open(fileOf(draft));
    const { tabGroups } = vscode.window;
    const showsDraft = ({ input }: vscode.Tab): boolean =>
      (input instanceof vscode.TabInputCustom || input instanceof vscode.TabInputText) && `${input.uri}` === `${draft}`;
    await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(showsDraft)));
  }

  private async open(uri: vscode.Uri): Promise<void> {
    await vscode.commands.executeCommand("vscode.openWith", uri, EDITOR_ID, { preview: false });
  }
}
