// What the user can do with saved conversations. A command from the list gets its row.

import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import type { ChatController } from "../chat/controller";
import { settings } from "../editor/settings";
import { plainText } from "../format";
import type { ConversationSummary } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import type { ListRow } from "./list";
import { pickConversation } from "./picker";
import { titleOf } from "./wording";

const FORMATS = [
  { label: "JSON", detail: "Everything, for Import Chat", format: "json", extension: "json" },
  { label: "Markdown", detail: "For reading", format: "markdown", extension: "md" },
] as const;

export class ConversationCommands {
  constructor(
    private readonly request: HostRequest,
    private readonly chat: ChatController,
  ) {}

  async search(): Promise<void> {
    const id = await pickConversation(this.request);
    if (id) await this.chat.open(id);
  }

  async rename(clicked?: ListRow): Promise<void> {
    const { id, title: value } = known(clicked);
    const title = await vscode.window.showInputBox({ title: "Rename Chat", value });
    if (title === undefined) return;
    await this.request("conversation/rename", { conversation: id, title });
    await this.chat.list.refresh();
  }

  async delete(clicked?: ListRow): Promise<void> {
    const row = known(clicked);
    const detail =
      "Its task and background commands end, and its changes can no longer be reverted. Your files stay as they are.";
    if (!(await vscode.window.showWarningMessage(`Delete “${titleOf(row)}”?`, { modal: true, detail }, "Delete")))
      return;
    await this.request("conversation/delete", { conversation: row.id });
    if (row.id === (await this.chat.conversation.currentId())) await this.chat.conversation.switchTo(null);
    await this.chat.list.refresh();
  }

  /** A command of its own, so that a click which reached no row cannot export the current chat instead. */
  async exportListed(clicked?: ListRow): Promise<void> {
    await this.export(known(clicked).id);
  }

  async exportCurrent(): Promise<void> {
    await this.export(await this.chat.conversation.currentId());
  }

  private async export(conversation: string): Promise<void> {
    const chosen = await vscode.window.showQuickPick(FORMATS, { title: "Export Chat" });
    if (!chosen) return;
    const { label, format, extension } = chosen;
    const file = await vscode.window.showSaveDialog({
      title: "Export Chat to a File",
      // A chat may quote secrets, so it does not land in the repository by default.
      defaultUri: vscode.Uri.file(join(homedir(), `chat-${conversation}.${extension}`)),
      filters: { [label]: [extension] },
    });
    if (!file) return;
    await this.request("conversation/export", { conversation, format, path: diskPath(file) });
    void vscode.window.showInformationMessage(plainText(`Exported to ${file.fsPath}.`));
  }

  async import(): Promise<void> {
    const [file] = (await vscode.window.showOpenDialog({ title: "Import Chat", filters: { JSON: ["json"] } })) ?? [];
    if (file) await this.chat.open(await this.request("conversation/import", { path: diskPath(file) }));
  }

  async showLocation(): Promise<void> {
    const folder = await this.request("conversations/location", {});
    const lead = settings().get("chat.saveEnabled")
      ? "This workspace's conversations are saved in"
      : "Saving is off. Earlier conversations are in";
    const text = plainText(`${lead} ${folder}`);
    if (await vscode.window.showInformationMessage(text, "Copy Path")) await vscode.env.clipboard.writeText(folder);
  }
}

/** VS Code forgets a list's rows while it redraws them, and then passes none. */
function known(row: ListRow | undefined): ConversationSummary {
  if (!row) throw new Error("The list of conversations was being redrawn, so nothing was done. Try again.");
  return row.summary;
}

/** In a remote window the dialog can also pick a file on the user's own machine. */
function diskPath(uri: vscode.Uri): string {
  if (uri.scheme !== "file") throw new Error("Choose a file on the machine that holds the workspace.");
  return uri.fsPath;
}
