import * as vscode from "vscode";
import { ConversationList } from "../conversations/list";
import { Overview } from "../conversations/overview";
import { SuspendedTasks } from "../conversations/suspended";
import { ContextPreview } from "../editor/contextPreview";
import { DiffEditor } from "../editor/diffEditor";
import { revealFile } from "../editor/navigation";
import { blamedLine } from "../editor/problemMarkers";
import { workspaceRoots } from "../editor/settings";
import type { Event } from "../generated/protocol";
import type { DialogName } from "../panelProtocol";
import { Attention } from "./attention";
import { Conversation } from "./conversation";
import { ChatDrafts } from "./drafts";
import { EnvironmentFeed } from "./environment";
import { Relay } from "./relay";
import type { ChatServices } from "./services";
import { ChatView } from "./view";

const CONVERSATION_KEY = "conversation";

/** Wires the chat's parts to the host, and runs the editor commands that act on the chat. */
export class ChatController {
  readonly view: ChatView;
  readonly conversation: Conversation;
  readonly drafts: ChatDrafts;
  readonly list: ConversationList;
  readonly relay: Relay;
  private readonly overview: Overview;
  private readonly attention: Attention;
  private readonly diffs: DiffEditor;
  private readonly preview = new ContextPreview();
  private readonly memory: vscode.Memento;

  constructor(
    { extension, extensionUri, subscriptions, workspaceState }: vscode.ExtensionContext,
    private readonly services: ChatServices,
  ) {
    const { host, remedies, log } = services;
    this.memory = workspaceState;
    this.view = new ChatView(extensionUri, (message, page) => remedies.attempt(() => this.relay.handle(message, page)));
    this.diffs = new DiffEditor(host.request);
    const feed = new EnvironmentFeed(extension, services, this.diffs.proposals, (environment) =>
      this.view.post({ type: "environment", environment }),
    );
    this.overview = new Overview(() => {
      this.callAttention();
      void this.diffs.closeSettled(this.overview.waiting.map(({ approval }) => approval.id));
      void this.list.refresh();
    });
    this.list = new ConversationList(host, this.overview, workspaceState);
    this.attention = new Attention(this.view, (id) => remedies.attempt(() => this.open(id)));
    this.drafts = new ChatDrafts(host.request, workspaceState, (line) => log.appendLine(line));
    this.conversation = new Conversation(
      {
        request: host.request,
        drafts: this.drafts,
        publish: (message) => this.view.post(message),
        remember: (id) => {
          void workspaceState.update(CONVERSATION_KEY, id);
          feed.showChat(id);
          this.list.setCurrent(id);
          this.callAttention();
        },
        log: (line) => log.appendLine(line),
      },
      workspaceState.get<string>(CONVERSATION_KEY),
    );
    const { view, conversation, overview, diffs, drafts } = this;
    this.relay = new Relay(
      {
        view,
        conversation,
        overview,
        diffs,
        drafts,
        environment: feed,
        open: (id) => this.open(id),
        refresh: () => this.refresh(),
      },
      services,
    );
    const suspended = new SuspendedTasks((id) => conversation.openUnseen(id), workspaceState);
    subscriptions.push(
      ...[this.view, this.diffs, this.preview, feed, this.list].map((part) => part.register()),
      this.view.onDidChangeVisibility(() => {
        this.callAttention();
        void drafts.flush();
      }),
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

  /** Null without a host or a folder. */
  async shownId(): Promise<string | null> {
    await this.services.host.settled();
    return this.isAvailable ? this.conversation.currentId() : null;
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
    if (!text?.trim()) return;
    const page = await this.view.reveal();
    await this.relay.send({ text, images: [], conversation: null }, page);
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

  private callAttention(): void {
    this.attention.update(this.overview.waiting, this.memory.get(CONVERSATION_KEY));
  }

  private openBrokenFile(event: Event): void {
    if (event.type !== "item" || event.item.kind !== "notice" || event.item.level !== "error") return;
    const blamed = blamedLine(event.item);
    if (blamed) void this.services.remedies.attempt(() => revealFile(blamed.path, blamed.line, true));
  }

  /** Without a host or a folder there is no conversation, and the panel says which is missing. */
  private get isAvailable(): boolean {
    return this.services.host.state.kind === "ready" && workspaceRoots().length > 0;
  }

  private async refresh(): Promise<void> {
    if (this.isAvailable) await this.conversation.refresh();
  }
}
