import * as vscode from "vscode";
import { ConversationList } from "../conversations/list";
import { Overview } from "../conversations/overview";
import { SuspendedTasks } from "../conversations/suspended";
import { ContextPreview } from "../editor/contextPreview";
import { approvalIn, DiffEditor } from "../editor/diffEditor";
import { insertAtCursor, openReference, revealFile } from "../editor/navigation";
import { blamedLine } from "../editor/problemMarkers";
import { SECTION, workspaceRoots, writeSetting } from "../editor/settings";
import type { Decision, Event, Mode } from "../generated/protocol";
import { messageOf } from "../labels";
import {
  type DialogName,
  type FromPanel,
  type Message,
  PANEL_COMMANDS,
  PANEL_SETTINGS,
  RELAYED_REQUESTS,
} from "../panelProtocol";
import { Attention } from "./attention";
import { Conversation } from "./conversation";
import { EnvironmentFeed } from "./environment";
import type { Page } from "./page";
import type { ChatServices } from "./services";
import { ChatView } from "./view";

const CONVERSATION_KEY = "conversation";
const DRAFT_KEY = "draft";

/** Relays between the host and the panel. */
export class ChatController {
  readonly view: ChatView;
  readonly conversation: Conversation;
  readonly list: ConversationList;
  private readonly overview: Overview;
  private readonly attention: Attention;
  private readonly diffs: DiffEditor;
  private readonly environment: EnvironmentFeed;
  private readonly preview = new ContextPreview();
  private readonly memory: vscode.Memento;

  constructor(
    { extension, extensionUri, subscriptions, workspaceState }: vscode.ExtensionContext,
    private readonly services: ChatServices,
  ) {
    const { host, remedies, log } = services;
    this.memory = workspaceState;
    this.view = new ChatView(extensionUri, (message, page) => remedies.attempt(() => this.handle(message, page)));
    this.diffs = new DiffEditor(host.request);
    this.environment = new EnvironmentFeed(extension, services, this.diffs.proposals, (environment) =>
      this.view.post({ type: "environment", environment }),
    );
    this.overview = new Overview(() => {
      this.callAttention();
      void this.diffs.closeSettled(this.overview.waiting.map(({ approval }) => approval.id));
      void this.list.refresh();
    });
    this.list = new ConversationList(host, this.overview, workspaceState);
    this.attention = new Attention(this.view, (id) => remedies.attempt(() => this.open(id)));
    this.conversation = new Conversation(
      {
        request: host.request,
        publish: (message) => this.view.post(message),
        remember: (id) => {
          void workspaceState.update(CONVERSATION_KEY, id);
          this.list.setCurrent(id);
          this.callAttention();
        },
        log: (line) => log.appendLine(line),
      },
      workspaceState.get<string>(CONVERSATION_KEY),
    );
    const suspended = new SuspendedTasks(host.request, workspaceState);
    subscriptions.push(
      ...[this.view, this.diffs, this.preview, this.environment, this.list].map((part) => part.register()),
      this.view.onDidChangeVisibility(() => this.callAttention()),
      host.onEvent((event) => {
        for (const follower of [this.conversation, this.overview, suspended]) follower.receive(event);
        this.openBrokenFile(event);
      }),
      host.onDidStart(() => {
        this.overview.clear();
        void remedies.attempt(() => this.refresh().then(() => suspended.resume()));
      }),
    );
  }

  /** Shows a saved conversation, or with null a new one. */
  async open(id: string | null): Promise<void> {
    await this.view.reveal();
    await this.conversation.switchTo(id);
  }

  async reviewChanges(): Promise<void> {
    const id = await this.conversation.currentId();
    const { items } = await this.services.host.request("conversation/open", { id });
    const end = items.filter((item) => item.kind === "taskEnd").findLast(({ changes }) => changes.length > 0);
    if (!end) throw new Error("No finished task of this conversation has changed a file.");
    await this.diffs.review(id, end.id, end.changes);
  }

  async revertLastTask(): Promise<void> {
    const page = await this.view.reveal();
    page.deliver({ type: "undo", target: { kind: "lastTask", absolutePath: null } });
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

  /** Answers the proposal that the active diff editor shows. */
  async answerShown(decision: Decision): Promise<void> {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    const approval = tab && approvalIn(tab);
    if (!approval) throw new Error("Click in the diff of the proposed change first.");
    await this.answer(approval, decision);
  }

  /** Approving a proposal that was edited in the diff editor approves the edited text. */
  private async answer(approval: string, given: Decision): Promise<void> {
    const text = given.kind === "approve" ? this.diffs.proposals.editedText(approval) : undefined;
    const decision: Decision = text === undefined ? given : { kind: "approveEdited", text };
    // The diff of a proposal stays open while another conversation is shown.
    const asker = this.overview.waiting.find((waiting) => waiting.approval.id === approval);
    const conversation = asker?.conversation ?? (await this.conversation.currentId());
    await this.services.host.request("approval/answer", { conversation, approval, decision });
  }

  private callAttention(): void {
    this.attention.update(this.overview.waiting, this.memory.get(CONVERSATION_KEY));
  }

  private openBrokenFile(event: Event): void {
    if (event.type !== "item" || event.item.kind !== "notice" || event.item.level !== "error") return;
    const blamed = blamedLine(event.item);
    if (blamed) void this.services.remedies.attempt(() => revealFile(blamed.path, blamed.line, true));
  }

  /** Without a host or a folder there is no conversation, and the panel says which is missing. */
  private async refresh(): Promise<void> {
    if (this.services.host.state.kind === "ready" && workspaceRoots().length > 0) await this.conversation.refresh();
  }

  private async send({ text, images, mode }: Message & { mode?: Mode }, page: Page): Promise<void> {
    try {
      if (mode) await this.services.permissions.setMode(mode);
      await this.conversation.request("conversation/send", { text, images });
    } catch (error) {
      page.deliver({ type: "addToDraft", text, images });
      throw error;
    }
  }

  /** The page shows the failure of what it waits on, in place. */
  private async reply(page: Page, id: number, work: () => PromiseLike<unknown>): Promise<void> {
    try {
      page.post({ type: "reply", id, result: await work() });
    } catch (error) {
      page.post({ type: "reply", id, error: messageOf(error) });
    }
  }

  private async handle(message: FromPanel, page: Page): Promise<unknown> {
    const { focus, permissions, remedies } = this.services;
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
        if (!RELAYED_REQUESTS.includes(message.method)) throw new Error(`The panel may not ask for ${message.method}.`);
        return this.reply(page, message.id, () => this.conversation.request(message.method, message.params));
      case "answer":
        return this.answer(message.approval, message.decision);
      case "setMode":
        return permissions.setMode(message.mode);
      case "acceptProjectFile":
        return permissions.accept(message.hash);
      case "stopBackground":
        return this.conversation.request("background/stop", { id: message.id });
      case "openDiff":
        return this.diffs.open(await this.conversation.currentId(), message.change);
      case "review":
        return this.diffs.review(await this.conversation.currentId(), message.item, message.files);
      case "openUndo": {
        const { target, absolutePath } = message;
        return this.diffs.openUndo({ conversation: await this.conversation.currentId(), target, absolutePath });
      }
      case "fork":
        return this.open(await this.conversation.request("conversation/fork", { item: message.item }));
      case "openReference":
        return openReference(message.path, message.line);
      case "copy":
        return this.reply(page, message.id, () => vscode.env.clipboard.writeText(message.text));
      case "editQueued":
        return this.conversation.request("queue/edit", { id: message.id, text: message.text });
      case "mcp":
        return this.reply(page, message.id, () => this.services.mcp.act(message.action));
      case "skill":
        return this.services.catalogue.switchSkill(message.name, message.enabled);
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
