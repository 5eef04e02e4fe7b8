import * as vscode from "vscode";
import { ContextPreview } from "../editor/contextPreview";
import { DiffEditor } from "../editor/diffEditor";
import type { EditorFocus } from "../editor/focus";
import type { Instructions } from "../editor/instructions";
import { insertAtCursor, openReference } from "../editor/navigation";
import { SECTION, workspaceRoots, writeSetting } from "../editor/settings";
import type { Supervisor } from "../host/supervisor";
import { messageOf } from "../labels";
import {
  type DialogName,
  type FromPanel,
  type Message,
  PANEL_COMMANDS,
  PANEL_SETTINGS,
  RELAYED_REQUESTS,
} from "../panelProtocol";
import type { Remedies } from "../remedies";
import { Conversation } from "./conversation";
import { EnvironmentFeed } from "./environment";
import type { Page } from "./page";
import { ChatView } from "./view";

const CONVERSATION_KEY = "conversation";
const DRAFT_KEY = "draft";

export interface ChatServices {
  host: Supervisor;
  remedies: Remedies;
  instructions: Instructions;
  focus: EditorFocus;
  log: vscode.OutputChannel;
}

/** Relays between the host and the panel. */
export class ChatController {
  readonly view: ChatView;
  readonly conversation: Conversation;
  private readonly diffs: DiffEditor;
  private readonly environment: EnvironmentFeed;
  private readonly preview = new ContextPreview();
  private readonly memory: vscode.Memento;

  constructor(
    { extension, extensionUri, subscriptions, workspaceState }: vscode.ExtensionContext,
    private readonly services: ChatServices,
  ) {
    const { host, remedies, instructions, focus, log } = services;
    this.memory = workspaceState;
    this.view = new ChatView(extensionUri, (message, page) => remedies.attempt(() => this.handle(message, page)));
    this.diffs = new DiffEditor(host.request);
    this.environment = new EnvironmentFeed(extension, host, instructions, focus, (environment) =>
      this.view.post({ type: "environment", environment }),
    );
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
      this.preview.register(),
      this.environment.register(),
      host.onEvent((event) => this.conversation.receive(event)),
      host.onDidStart(() => remedies.attempt(() => this.refresh())),
    );
  }

  async newTask(): Promise<void> {
    await this.view.reveal();
    await this.conversation.startNew();
  }

  async runTask(): Promise<void> {
    const text = await vscode.window.showInputBox({
      title: "Run Task",
      placeHolder: "Describe a task",
      ignoreFocusOut: true,
    });
    if (text?.trim()) await this.send({ text, images: [] }, await this.view.reveal());
  }

  async askAboutSelection(): Promise<void> {
    const { focus } = this.services;
    focus.dropSelection(false);
    const name = focus.selectionName((path) => vscode.workspace.asRelativePath(path));
    if (!name) throw new Error("Select some text in a file first.");
    (await this.view.reveal()).deliver({ type: "addToDraft", text: `About ${name}: `, images: [] });
  }

  async compact(): Promise<void> {
    await this.view.reveal();
    await this.conversation.request("conversation/compact", { locally: false });
  }

  async previewContext(): Promise<void> {
    await this.preview.show(await this.conversation.request("context/preview", {}));
  }

  async show(dialog: DialogName): Promise<void> {
    (await this.view.reveal()).deliver({ type: "show", dialog });
  }

  /** Without a host or a folder there is no conversation, and the panel says which is missing. */
  private async refresh(): Promise<void> {
    if (this.services.host.state.kind === "ready" && workspaceRoots().length > 0) await this.conversation.refresh();
  }

  private async send({ text, images }: Message, page: Page): Promise<void> {
    try {
      await this.conversation.request("conversation/send", { text, images });
    } catch (error) {
      page.deliver({ type: "addToDraft", text, images });
      throw error;
    }
  }

  private async relay({ id, method, params }: FromPanel & { type: "request" }, page: Page): Promise<void> {
    try {
      if (!RELAYED_REQUESTS.includes(method)) throw new Error(`The panel may not ask for ${method}.`);
      page.post({ type: "reply", id, result: await this.conversation.request(method, params) });
    } catch (error) {
      page.post({ type: "reply", id, error: messageOf(error) });
    }
  }

  private async handle(message: FromPanel, page: Page): Promise<unknown> {
    const { focus, remedies } = this.services;
    switch (message.type) {
      case "ready":
        page.post({ type: "environment", environment: this.environment.current() });
        page.post({ type: "draft", text: this.memory.get(DRAFT_KEY, "") });
        return this.refresh();
      case "draft":
        this.view.post(message, page);
        return this.memory.update(DRAFT_KEY, message.text);
      case "send":
        return this.send(message, page);
      case "command":
        return PANEL_COMMANDS.includes(message.name) && vscode.commands.executeCommand(`${SECTION}.${message.name}`);
      case "request":
        return this.relay(message, page);
      case "answer":
        return this.conversation.request("approval/answer", { approval: message.approval, decision: message.decision });
      case "openDiff":
        return this.diffs.open(await this.conversation.currentId(), message.change);
      case "openReference":
        return openReference(message.path, message.line);
      case "copy":
        return vscode.env.clipboard.writeText(message.text);
      case "insert":
        return insertAtCursor(focus.editor, message.text);
      case "dropSelection":
        return focus.dropSelection();
      case "setting":
        return Object.hasOwn(PANEL_SETTINGS, message.key) && writeSetting(message.key, message.value ?? undefined);
      case "remedy":
        return remedies.apply(message.remedy);
    }
  }
}
