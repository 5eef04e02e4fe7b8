import * as vscode from "vscode";
import type { FromPanel, ToPanel } from "../panelProtocol";
import { loadPage, Page } from "./page";

const VIEW_ID = "codingHarness.chat";
const TAB_ID = "codingHarness.chatTab";
/** Retaining a page keeps its scroll position and open cards while something else is shown. */
const RETAINED = { retainContextWhenHidden: true };

/** The chat's two places, the side bar and an editor tab. Both show the same conversation. */
export class ChatView implements vscode.WebviewViewProvider, vscode.WebviewPanelSerializer {
  private sideBar: { frame: vscode.WebviewView; page: Page } | undefined;
  private tab: { frame: vscode.WebviewPanel; page: Page } | undefined;
  private onSideBarOpen: ((page: Page) => void)[] = [];
  private readonly visibilityChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeVisibility = this.visibilityChanged.event;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly onMessage: (message: FromPanel, page: Page) => void,
  ) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider(VIEW_ID, this, { webviewOptions: RETAINED }),
      vscode.window.registerWebviewPanelSerializer(TAB_ID, this),
    );
  }

  resolveWebviewView(frame: vscode.WebviewView): Promise<void> {
    const page = new Page(frame.webview, this.onMessage);
    this.sideBar = { frame, page };
    frame.onDidChangeVisibility(() => this.visibilityChanged.fire());
    frame.onDidDispose(() => {
      this.sideBar = undefined;
      this.visibilityChanged.fire();
    });
    for (const resolve of this.onSideBarOpen.splice(0)) resolve(page);
    return loadPage(frame.webview, this.extensionUri);
  }

  async deserializeWebviewPanel(frame: vscode.WebviewPanel): Promise<void> {
    // VS Code revives a tab only when it is first shown, and another may have been opened by then.
    this.tab?.frame.dispose();
    const page = new Page(frame.webview, this.onMessage);
    this.tab = { frame, page };
    frame.iconPath = vscode.Uri.joinPath(this.extensionUri, "dist", "media", "activity.svg");
    frame.onDidChangeViewState(() => this.visibilityChanged.fire());
    frame.onDidDispose(() => {
      this.tab = undefined;
      this.visibilityChanged.fire();
    });
    await loadPage(frame.webview, this.extensionUri);
  }

  async openTab(): Promise<void> {
    if (!this.tab) {
      const column = vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
      await this.deserializeWebviewPanel(vscode.window.createWebviewPanel(TAB_ID, "Coding Harness", column, RETAINED));
    }
    this.tab?.frame.reveal();
    this.tab?.page.deliver({ type: "focus" });
  }

  /** Brings the chat forward where the user keeps it, and returns that page. */
  async reveal(): Promise<Page> {
    if (!this.tab || (this.sideBar?.frame.visible && !this.tab.frame.active)) return this.revealSideBar();
    const { page } = this.tab;
    await this.openTab();
    return page;
  }

  async revealSideBar(): Promise<Page> {
    const opened = this.sideBar?.page ?? new Promise<Page>((resolve) => this.onSideBarOpen.push(resolve));
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    const page = await opened;
    page.deliver({ type: "focus" });
    return page;
  }

  post(message: ToPanel, except?: Page): void {
    for (const place of [this.sideBar, this.tab]) if (place && place.page !== except) place.page.post(message);
  }

  get isVisible(): boolean {
    return !!(this.sideBar?.frame.visible || this.tab?.frame.visible);
  }

  setBadge(value: number, tooltip: string): void {
    // A badge of zero is not drawn, whereas VS Code may leave one that is set to undefined.
    if (this.sideBar) this.sideBar.frame.badge = { value, tooltip: value ? tooltip : "" };
  }
}
