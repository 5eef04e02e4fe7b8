import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { Approval } from "../generated/protocol";
import { proposalWording } from "../labels";
import type { FromPanel, ToPanel } from "../panelProtocol";
import { renderPage } from "./page";

const VIEW_ID = "codingHarness.chat";

/** The chat's place in the side bar. */
export class ChatView implements vscode.WebviewViewProvider {
  private readonly messages = new vscode.EventEmitter<FromPanel>();
  readonly onMessage = this.messages.event;

  private view: vscode.WebviewView | undefined;
  /** What must reach a page that has not loaded yet. Undefined once it has. */
  private undelivered: ToPanel[] | undefined = [];
  private waiting: Approval[] = [];
  private lastNotified: string | undefined;

  constructor(private readonly extensionUri: vscode.Uri) {}

  register(): vscode.Disposable {
    // Retaining the page keeps its scroll position and open cards while another view is shown.
    return vscode.window.registerWebviewViewProvider(VIEW_ID, this, {
      webviewOptions: { retainContextWhenHidden: true },
    });
  }

  async resolveWebviewView(view: vscode.WebviewView): Promise<void> {
    this.view = view;
    const { webview } = view;
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist", "media");
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.onDidReceiveMessage((message: FromPanel) => {
      this.messages.fire(message);
      if (message.type !== "ready") return;
      for (const held of this.undelivered ?? []) this.post(held);
      this.undelivered = undefined;
    });
    view.onDidChangeVisibility(() => this.callAttention());
    view.onDidDispose(() => {
      this.view = undefined;
      this.undelivered = [];
      this.callAttention();
    });
    const template = await readFile(vscode.Uri.joinPath(assets, "panel.html").fsPath, "utf8");
    webview.html = renderPage(template, webview.asWebviewUri(assets).toString(), webview.cspSource);
  }

  /** For state, which a page that loads later asks for anew. */
  post(message: ToPanel): void {
    void this.view?.webview.postMessage(message);
  }

  /** For one-off messages, which wait for the page to load. */
  deliver(message: ToPanel): void {
    if (this.undelivered) this.undelivered.push(message);
    else this.post(message);
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    this.deliver({ type: "focus" });
  }

  setWaiting(approvals: Approval[]): void {
    this.waiting = approvals;
    this.callAttention();
  }

  private callAttention(): void {
    const unseen = this.view?.visible ? [] : this.waiting;
    // A badge of zero is not drawn, whereas VS Code may leave one that is set to undefined.
    if (this.view)
      this.view.badge = { value: unseen.length, tooltip: unseen.length ? "Waiting for your approval" : "" };
    const [first] = unseen;
    if (!first || first.id === this.lastNotified) return;
    this.lastNotified = first.id;
    // A notification renders links, so it never quotes the model's text.
    const text = `Coding Harness is waiting for your approval to ${proposalWording(first.proposal).request}.`;
    void vscode.window.showInformationMessage(text, "Review").then((choice) => choice && this.reveal());
  }
}
