import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { FromPanel, ToPanel } from "../panelProtocol";
import { renderPage } from "./html";

/** Shows the script and styles in `dist/media`, or in a folder of it. */
export async function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, folder = "."): Promise<void> {
  const media = vscode.Uri.joinPath(extensionUri, "dist", "media");
  webview.options = { enableScripts: true, localResourceRoots: [media] };
  const template = await readFile(vscode.Uri.joinPath(media, "panel.html").fsPath, "utf8");
  const assets = webview.asWebviewUri(vscode.Uri.joinPath(media, folder));
  webview.html = renderPage(template, assets.toString(), webview.cspSource);
}

/** One copy of the panel, in the side bar or in an editor tab. */
export class Page {
  /** What must reach a page that has not loaded yet. Undefined once it has. */
  private undelivered: ToPanel[] | undefined = [];

  constructor(
    private readonly webview: vscode.Webview,
    onMessage: (message: FromPanel, page: Page) => void,
  ) {
    webview.onDidReceiveMessage((message: FromPanel) => {
      onMessage(message, this);
      if (message.type !== "ready") return;
      for (const held of this.undelivered ?? []) this.post(held);
      this.undelivered = undefined;
    });
  }

  /** For state, which a page that loads later asks for anew. */
  post(message: ToPanel): void {
    void this.webview.postMessage(message);
  }

  /** For one-off messages, which wait for the page to load. */
  deliver(message: ToPanel): void {
    if (this.undelivered) this.undelivered.push(message);
    else this.post(message);
  }
}
