import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { SECTION, settings, workspaceRoots } from "../editor/settings";
import { messageOf } from "../format";
import type { ConversationSummary } from "../generated/protocol";
import type { Supervisor } from "../host/supervisor";
import type { Overview } from "./overview";
import { dayOf, detailsOf, factsOf, titleOf } from "./wording";

const VIEW_ID = "codingHarness.conversations";
const SHOWN_KEY = "codingHarness.showsConversations";

const MARKS = {
  waiting: { icon: "bell-dot", words: "waiting for you" },
  running: { icon: "loading~spin", words: "running" },
};

/** A conversation as it is drawn. VS Code knows a row by its object, so a change is made in place. */
export interface ListRow {
  summary: ConversationSummary;
  day: string;
  look: vscode.TreeItem;
}

/** A day, or one of its conversations. */
type Node = string | ListRow;

/** The side bar's list. It appears only on request, so drawing it never starts a host. */
export class ConversationList implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<Node[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView(VIEW_ID, { treeDataProvider: this });
  private rows: ListRow[] = [];
  private current: string | undefined;
  private refreshCount = 0;

  constructor(
    private readonly host: Supervisor,
    private readonly overview: Overview,
    private readonly memory: vscode.Memento,
  ) {}

  register(): vscode.Disposable {
    void vscode.commands.executeCommand("setContext", SHOWN_KEY, this.memory.get(SHOWN_KEY));
    // The terminal and other windows add conversations too.
    const causes: vscode.Event<unknown>[] = [
      this.view.onDidChangeVisibility,
      this.host.onDidChangeState,
      vscode.window.onDidChangeWindowState,
    ];
    return vscode.Disposable.from(this.view, ...causes.map((cause) => cause(() => this.refresh())));
  }

  toggle(): Promise<void> {
    return this.setShown(!this.view.visible);
  }

  async setShown(isShown: boolean): Promise<void> {
    await this.memory.update(SHOWN_KEY, isShown);
    await vscode.commands.executeCommand("setContext", SHOWN_KEY, isShown);
    if (isShown) await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    await this.refresh();
  }

  setCurrent(id: string): void {
    this.current = id;
    void this.refresh();
  }

  /** A failure keeps the last rows, and says why above them. */
  async refresh(): Promise<void> {
    if (!this.view.visible) return;
    const count = ++this.refreshCount;
    const { rows = this.rows.map(({ summary }) => summary), message } = await this.fetch();
    if (count !== this.refreshCount) return;
    this.view.message = message;
    const now = new Date();
    this.draw(rows.map((summary) => ({ summary, day: dayOf(summary.updatedMs, now), look: this.lookOf(summary) })));
  }

  getChildren(parent?: Node): Node[] {
    if (parent === undefined) return [...new Set(this.rows.map(({ day }) => day))];
    return this.rows.filter(({ day }) => day === parent);
  }

  getTreeItem(node: Node): vscode.TreeItem {
    if (typeof node === "string") return new vscode.TreeItem(node, vscode.TreeItemCollapsibleState.Expanded);
    return { ...node.look, command: { command: `${SECTION}.openConversation`, title: "Open", arguments: [node] } };
  }

  /** While VS Code redraws the whole list, a click reaches no row. So that is kept for when rows come, go or move. */
  private draw(rows: ListRow[]): void {
    const places = (all: ListRow[]): string[][] => all.map(({ day, summary }) => [day, summary.id]);
    if (!isDeepStrictEqual(places(rows), places(this.rows))) {
      this.rows = rows;
      this.changed.fire(undefined);
      return;
    }
    const changed = this.rows.filter(({ look }, index) => !isDeepStrictEqual(look, rows[index]?.look));
    for (const [index, row] of this.rows.entries()) Object.assign(row, rows[index]);
    if (changed.length > 0) this.changed.fire(changed);
  }

  private lookOf(summary: ConversationSummary): vscode.TreeItem {
    const state = this.overview.stateOf(summary.id);
    const mark = state === "idle" ? undefined : MARKS[state];
    const description = [mark?.words, factsOf(summary)].filter(Boolean).join(" · ");
    return {
      id: summary.id,
      label: titleOf(summary),
      description,
      tooltip: [titleOf(summary), description, ...detailsOf(summary, workspaceRoots())].join("\n"),
      iconPath: new vscode.ThemeIcon(mark?.icon ?? (summary.id === this.current ? "arrow-right" : "comment")),
      contextValue: "conversation",
    };
  }

  private async fetch(): Promise<{ rows?: ConversationSummary[]; message?: string }> {
    if (workspaceRoots().length === 0)
      return { rows: [], message: "No folder is open. Conversations belong to a workspace." };
    try {
      const rows = await this.host.request("conversations/list", { query: null });
      if (!settings().get("chat.saveEnabled"))
        return { rows, message: "Saving is off, so new conversations end with this window." };
      return { rows, message: rows.length === 0 ? "This workspace has no conversations yet." : undefined };
    } catch (error) {
      return { message: messageOf(error) };
    }
  }
}
