import * as vscode from "vscode";
import type { Overview } from "../conversations/overview";
import { approvalIn, type DiffEditor } from "../editor/diffEditor";
import { insertAtCursor, openReference } from "../editor/navigation";
import { SECTION, writeSetting } from "../editor/settings";
import { messageOf } from "../format";
import type { Decision, Mode } from "../generated/protocol";
import { fixesOf, isRefusal } from "../host/failures";
import { type FromPanel, type Message, PANEL_COMMANDS, PANEL_SETTINGS, RELAYED_REQUESTS } from "../panelProtocol";
import type { Conversation } from "./conversation";
import type { ChatDrafts } from "./drafts";
import type { EnvironmentFeed } from "./environment";
import type { Page } from "./page";
import type { ChatServices } from "./services";
import type { ChatView } from "./view";

/** The parts of the chat that the panel's messages reach. */
export interface ChatParts {
  view: ChatView;
  conversation: Conversation;
  overview: Overview;
  diffs: DiffEditor;
  environment: EnvironmentFeed;
  drafts: ChatDrafts;
  open(id: string): Promise<void>;
  refresh(): Promise<void>;
}

/** Carries out what the panel asks of the editor, and passes on what it asks of the host. */
export class Relay {
  constructor(
    private readonly chat: ChatParts,
    private readonly services: ChatServices,
  ) {}

  async handle(message: FromPanel, page: Page): Promise<unknown> {
    const { view, conversation, diffs, environment, drafts } = this.chat;
    const { focus, mcp, permissions, remedies, skills } = this.services;
    const { conversation: id } = message;
    switch (message.type) {
      case "ready":
        page.post({ type: "environment", environment: environment.current() });
        return this.chat.refresh();
      case "draft":
        // What is typed before a chat is open comes again once there is one.
        if (id === null) return;
        view.post({ type: "draft", conversation: id, text: message.text }, page);
        return drafts.set(id, message.text, message.hasImages);
      case "send":
        return this.send(message, page);
      case "command":
        return PANEL_COMMANDS.includes(message.name) && vscode.commands.executeCommand(`${SECTION}.${message.name}`);
      case "request":
        if (!RELAYED_REQUESTS.includes(message.method)) throw new Error(`The panel may not ask for ${message.method}.`);
        return this.reply(page, message.id, () => conversation.request(message.method, message.params, id));
      case "answer":
        return this.answer(message.approval, message.decision);
      case "setMode":
        return permissions.setMode(await this.idOf(message), message.mode);
      case "acceptProjectFile":
        return permissions.accept(id, message.hash);
      case "stopBackground":
        return conversation.request("background/stop", { id: message.id }, id);
      case "openDiff":
        return diffs.open(await this.idOf(message), message.change);
      case "review":
        return diffs.review(await this.idOf(message), message.item, message.files);
      case "openUndo": {
        const { target, absolutePath } = message;
        return diffs.openUndo({ conversation: await this.idOf(message), target, absolutePath });
      }
      case "fork":
        return this.chat.open(await conversation.request("conversation/fork", { item: message.item }, id));
      case "openReference":
        return openReference(message.path, message.line);
      case "copy":
        return this.reply(page, message.id, () => vscode.env.clipboard.writeText(message.text));
      case "editQueued":
        return conversation.request("queue/edit", { id: message.id, text: message.text }, id);
      case "mcp":
        return this.reply(page, message.id, () => mcp.act(message.action));
      case "skill":
        return this.reply(page, message.id, () => skills.setEnabled(message.name, message.enabled));
      case "insert":
        return insertAtCursor(focus.editor, message.text);
      case "dropSelection":
        return focus.dropSelection();
      case "setting":
        if (!Object.hasOwn(PANEL_SETTINGS, message.key)) throw new Error(`The panel may not change ${message.key}.`);
        return this.reply(page, message.id, () => writeSetting(message.key, message.value ?? undefined));
      case "remedy":
        return remedies.apply(message.remedy);
    }
  }

  async send(message: Message & { mode?: Mode; conversation: string | null }, page: Page): Promise<void> {
    const { text, images, mode } = message;
    let conversation: string | undefined;
    try {
      conversation = await this.idOf(message);
      await this.chat.drafts.flush();
      if (mode) await this.services.permissions.setMode(conversation, mode);
      await this.services.host.request("conversation/send", { conversation, text, images });
    } catch (error) {
      // What is wrong with the message itself is said beside it. Any other failure needs its buttons.
      const refusal = isRefusal(error) && fixesOf(error).length === 0 ? error.message : undefined;
      page.deliver({ type: "addToDraft", conversation, text, images, refusal });
      if (!refusal) throw error;
    }
  }

  /** Answers the proposal that the active diff editor shows. */
  async answerShown(decision: Decision): Promise<void> {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    const approval = tab && approvalIn(tab);
    if (!approval) throw new Error("Click in the diff of the proposed change first.");
    await this.answer(approval, decision);
  }

  private async idOf({ conversation }: { conversation: string | null }): Promise<string> {
    return conversation ?? this.chat.conversation.currentId();
  }

  /** Approving a proposal that was edited in the diff editor approves the edited text. */
  private async answer(approval: string, given: Decision): Promise<void> {
    const text = given.kind === "approve" ? this.chat.diffs.proposals.editedText(approval) : undefined;
    const decision: Decision = text === undefined ? given : { kind: "approveEdited", text };
    // The diff of a proposal stays open while another conversation is shown.
    const asker = this.chat.overview.waiting.find((waiting) => waiting.approval.id === approval);
    const conversation = asker?.conversation ?? (await this.chat.conversation.currentId());
    await this.services.host.request("approval/answer", { conversation, approval, decision });
  }

  /** The page shows the failure of what it waits on, in place. */
  private async reply(page: Page, id: number, work: () => PromiseLike<unknown>): Promise<void> {
    try {
      page.post({ type: "reply", id, result: await work() });
    } catch (error) {
      page.post({ type: "reply", id, error: messageOf(error) });
    }
  }
}
