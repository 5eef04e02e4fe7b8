import * as vscode from "vscode";
import { DiffEditor } from "../editor/diffEditor";
import { insertAtCursor, openReference } from "../editor/navigation";
import { settings, workspaceRoots } from "../editor/settings";
import type { Supervisor } from "../host/supervisor";
import type { FromPanel } from "../panelProtocol";
import type { Remedies } from "../remedies";
import { Conversation } from "./conversation";
import { ChatView } from "./view";

const CONVERSATION_KEY = "conversation";

/** Relays between the host and the panel. */
export class ChatController {
  private readonly view: ChatView;
  private readonly diffs: DiffEditor;
  private readonly conversation: Conversation;

  constructor(
    { extensionUri, subscriptions, workspaceState }: vscode.ExtensionContext,
    private readonly host: Supervisor,
    private readonly remedies: Remedies,
    log: vscode.OutputChannel,
  ) {
    this.view = new ChatView(extensionUri);
    this.diffs = new DiffEditor(host.request);
    this.conversation = new Conversation(
      {
        request: host.request,
        publish: (message) => this.view.post(message),
        remember: (id) => void workspaceState.update(CONVERSATION_KEY, id),
        log: (line) => log.appendLine(line),
        onWaiting: (approvals) => {
          this.view.setWaiting(approvals);
          void this.diffs.closeSettled(approvals.map(({ id }) => id));
        },
      },
      workspaceState.get<string>(CONVERSATION_KEY),
    );
    subscriptions.push(
      this.view.register(),
      this.diffs.register(),
      this.view.onMessage((message) => remedies.attempt(() => this.handle(message))),
      host.onEvent((event) => this.conversation.receive(event)),
      host.onDidStart(() => remedies.attempt(() => this.refresh())),
      host.onDidChangeState(() => this.postEnvironment()),
    );
  }

  reveal(): Promise<void> {
    return this.view.reveal();
  }

  stop(): Promise<void> {
    return this.conversation.stop();
  }

  async newTask(): Promise<void> {
    await this.reveal();
    await this.conversation.startNew();
  }

  async runTask(): Promise<void> {
    const text = await vscode.window.showInputBox({
      title: "Run Task",
      placeHolder: "Describe a task",
      ignoreFocusOut: true,
    });
    if (!text?.trim()) return;
    await this.reveal();
    await this.send(text);
  }

  /** Without a host or a folder there is no conversation, and the panel says which is missing. */
  private async refresh(): Promise<void> {
    if (this.host.state.kind === "ready" && workspaceRoots().length > 0) await this.conversation.refresh();
  }

  private async send(text: string): Promise<void> {
    try {
      await this.conversation.send(text);
    } catch (error) {
      this.view.deliver({ type: "restoreDraft", text });
      throw error;
    }
  }

  private postEnvironment(): void {
    const environment = {
      host: this.host.state,
      hasFolder: workspaceRoots().length > 0,
      showThinking: settings().get("showThinking", true),
    };
    this.view.post({ type: "environment", environment });
  }

  private async handle(message: FromPanel): Promise<unknown> {
    switch (message.type) {
      case "ready":
        this.postEnvironment();
        return this.refresh();
      case "send":
        return this.send(message.text);
      case "stop":
        return this.stop();
      case "answer":
        return this.conversation.answer(message.approval, message.decision);
      case "openDiff":
        return this.diffs.open(await this.conversation.currentId(), message.change);
      case "openReference":
        return openReference(message.path, message.line);
      case "copy":
        return vscode.env.clipboard.writeText(message.text);
      case "insert":
        return insertAtCursor(message.text);
      case "remedy":
        return this.remedies.apply(message.remedy);
    }
  }
}
