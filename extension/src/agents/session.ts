import * as vscode from "vscode";
import { settings } from "../editor/settings";
import { messageOf } from "../format";
import { fixesOf } from "../host/failures";
import type { Supervisor } from "../host/supervisor";
import { inTurn } from "../inTurn";
import type { Remedies } from "../remedies";
import type { AgentChooser } from "./chooser";
import type { AgentChoices, FromAgentEditor, Inspection, ToAgentEditor } from "./messages";
import { textChange } from "./textChange";

export interface AgentServices {
  host: Supervisor;
  chooser: AgentChooser;
  remedies: Remedies;
}

const TYPING_PAUSE_MS = 250;
/** An agent that narrows nothing, whose overview names every tool there is to choose from. */
const PLAIN_AGENT = "kind: Harness\nname: plain\n";

/** Keeps one open form and its document the same, and tells the form what the host makes of the text. */
export class AgentSession {
  private revision = 0;
  /** The text that the page has, so that its own edits are not echoed into a field that is being typed in. */
  private shown = "";
  private readonly afterEdits = inTurn();
  private inspecting: NodeJS.Timeout | undefined;
  private isActive = false;
  private isClosed = false;

  constructor(
    private readonly document: vscode.TextDocument,
    /** As the host spells it. */
    private readonly path: string,
    private readonly webview: vscode.Webview,
    private readonly services: AgentServices,
  ) {}

  register(): vscode.Disposable {
    const { host, chooser, remedies } = this.services;
    const { workspace } = vscode;
    return vscode.Disposable.from(
      this.webview.onDidReceiveMessage((message: FromAgentEditor) => remedies.attempt(() => this.handle(message))),
      workspace.onDidChangeTextDocument((event) => event.document === this.document && this.follow(event)),
      // Ctrl+S takes a shorter way to the document than the last keystroke does.
      workspace.onWillSaveTextDocument(
        (event) => event.document === this.document && event.waitUntil(this.afterEdits(async () => [])),
      ),
      workspace.onDidSaveTextDocument((document) => document === this.document && this.postStanding()),
      host.onDidChangeState(() => this.askHost()),
      chooser.onDidList(({ agents, active }) => {
        this.isActive = agents.some(({ name, absolutePath }) => name === active && absolutePath === this.path);
        this.postStanding();
      }),
      new vscode.Disposable(() => {
        this.isClosed = true;
        clearTimeout(this.inspecting);
      }),
    );
  }

  private async handle(message: FromAgentEditor): Promise<unknown> {
    switch (message.type) {
      case "ready":
        this.offer({ groups: settings().inspect<string[]>("defaultTools")?.defaultValue ?? [] });
        this.postText();
        this.postStanding();
        return this.askHost();
      case "edit":
        return this.afterEdits(() => this.apply(message.text, message.revision));
      case "save":
        return this.save();
      case "use":
        return this.use();
      case "stopUsing":
        return this.services.chooser.choose(null);
      case "openText": {
        const row = (message.line ?? 1) - 1;
        const selection = new vscode.Range(row, 0, row, 0);
        return vscode.window.showTextDocument(this.document, { selection, viewColumn: vscode.ViewColumn.Beside });
      }
      case "remedy":
        return this.services.remedies.apply(message.remedy);
    }
  }

  private get text(): string {
    return this.document.getText().replaceAll("\r\n", "\n");
  }

  /** An edit of a text that has since changed elsewhere is dropped, as the page has been sent the newer one. */
  private async apply(text: string, revision: number): Promise<void> {
    if (revision !== this.revision) return;
    const { document } = this;
    const wanted = document.eol === vscode.EndOfLine.CRLF ? text.replaceAll("\n", "\r\n") : text;
    const change = textChange(document.getText(), wanted);
    const edit = new vscode.WorkspaceEdit();
    const range = new vscode.Range(document.positionAt(change.start), document.positionAt(change.end));
    edit.replace(document.uri, range, change.text);
    this.shown = text;
    if (await vscode.workspace.applyEdit(edit)) return;
    this.postText();
    throw new Error(`The editor could not change ${this.path}. It may be read-only.`);
  }

  private follow({ contentChanges }: vscode.TextDocumentChangeEvent): void {
    this.postStanding();
    // An auto-save changes only the dirty mark, and may do so while an edit of the page's is on its way.
    if (contentChanges.length === 0) return;
    if (this.text !== this.shown) this.postText();
    this.inspectSoon();
  }

  private async save(): Promise<boolean> {
    await this.afterEdits(async () => {});
    return !this.document.isDirty || this.document.save();
  }

  private async use(): Promise<void> {
    if (!(await this.save())) return;
    const { chooser } = this.services;
    const { agents, folder } = await chooser.list();
    const agent = agents.find(({ absolutePath }) => absolutePath === this.path);
    if (!agent) throw new Error(`Only the agents in ${folder} can be used. Move this file there.`);
    // The host would take a name that two files have for the other file's.
    if (agent.problem) throw new Error(agent.problem.text);
    await chooser.choose(agent.name);
  }

  /** A list that cannot be had stays empty: the form still takes typed values, and the overview says what is wrong. */
  private async askHost(): Promise<void> {
    const { host, chooser } = this.services;
    this.inspectSoon(0);
    await Promise.allSettled([
      chooser.list(),
      host
        .request("mcp/list", { start: false })
        .then(({ servers }) => this.offer({ servers: servers.map(({ id }) => id) })),
      host
        .request("models/list", { conversation: null })
        .then((models) => this.offer({ models: models.map(({ id }) => id) })),
      host
        .request("agents/inspect", { absolutePath: this.path, text: PLAIN_AGENT })
        .then(({ choosableTools, skills }) => this.offer({ tools: choosableTools, skills })),
    ]);
  }

  private inspectSoon(delay = TYPING_PAUSE_MS): void {
    clearTimeout(this.inspecting);
    const turn = setTimeout(async () => {
      const inspection = await this.inspect();
      if (this.inspecting === turn) this.post({ type: "inspection", inspection });
    }, delay);
    this.inspecting = turn;
  }

  private async inspect(): Promise<Inspection> {
    const { path, text } = this;
    try {
      return { overview: await this.services.host.request("agents/inspect", { absolutePath: path, text }) };
    } catch (error) {
      const fixes = fixesOf(error);
      const here = fixes.filter((fix) => fix.kind === "openFile").find((fix) => fix.path === path);
      const problem = messageOf(error).replace(path, vscode.workspace.asRelativePath(path));
      return { problem, line: here?.line ?? null, fixes: fixes.filter((fix) => fix !== here) };
    }
  }

  private offer(choices: Partial<AgentChoices>): void {
    this.post({ type: "choices", choices });
  }

  private postText(): void {
    this.shown = this.text;
    this.post({ type: "text", text: this.shown, revision: ++this.revision });
  }

  private postStanding(): void {
    this.post({ type: "standing", isActive: this.isActive, isDirty: this.document.isDirty });
  }

  private post(message: ToAgentEditor): void {
    if (!this.isClosed) void this.webview.postMessage(message);
  }
}
