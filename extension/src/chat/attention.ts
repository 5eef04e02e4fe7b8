import * as vscode from "vscode";
import type { Waiting } from "../conversations/overview";
import { isTalk, proposalWording } from "../labels";
import type { ChatView } from "./view";

/** Tells the user of cards that they cannot see, with a badge and one notification each. */
export class Attention {
  private notified = new Set<string>();

  constructor(
    private readonly view: ChatView,
    private readonly open: (conversation: string) => unknown,
  ) {}

  update(waiting: Waiting[], shown: string | undefined): void {
    const unseen = waiting.filter(({ conversation }) => conversation !== shown || !this.view.isVisible);
    this.view.setBadge(unseen.length, "Waiting for your approval");
    this.notified = new Set(waiting.map(({ approval }) => approval.id).filter((id) => this.notified.has(id)));
    for (const { conversation, approval } of unseen.filter(({ approval }) => !this.notified.has(approval.id))) {
      this.notified.add(approval.id);
      // A notification renders links, so it never quotes the model's text.
      const who = conversation === shown ? "Coding Harness" : "Another conversation";
      const { proposal } = approval;
      const text = isTalk(proposal)
        ? `${who} has a ${proposal.kind} for you.`
        : `${who} is waiting for your approval to ${proposalWording(proposal).request}.`;
      void vscode.window.showInformationMessage(text, "Review").then((choice) => choice && this.open(conversation));
    }
  }
}
