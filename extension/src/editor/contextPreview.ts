import * as vscode from "vscode";
import { fileColumn } from "./navigation";

const URI = vscode.Uri.from({ scheme: "coding-harness-context", path: "/System Context.md" });

/** Shows what the model will be told, as a read-only document. */
export class ContextPreview implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private text = "";

  register(): vscode.Disposable {
    return vscode.workspace.registerTextDocumentContentProvider(URI.scheme, this);
  }

  provideTextDocumentContent(): string {
    return this.text;
  }

  async show(text: string): Promise<void> {
    this.text = text;
    this.changed.fire(URI);
    await vscode.window.showTextDocument(URI, { viewColumn: fileColumn() });
  }
}
