import { basename } from "node:path";
import * as vscode from "vscode";
import type { Selection } from "../generated/protocol";

/** The text editor that the user is working in, which VS Code forgets while the chat's tab is active. */
export class EditorFocus {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private lastActive = vscode.window.activeTextEditor;
  private isSelectionDropped = false;

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor && editor !== this.lastActive) this.isSelectionDropped = false;
        this.lastActive = editor ?? this.lastActive;
        this.changed.fire();
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => this.changed.fire()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor === this.lastActive) this.dropSelection(false);
      }),
    );
  }

  get editor(): vscode.TextEditor | undefined {
    return vscode.window.visibleTextEditors.find((editor) => editor === this.lastActive);
  }

  get file(): string | undefined {
    const uri = this.editor?.document.uri;
    return uri?.scheme === "file" ? uri.fsPath : undefined;
  }

  /** Keeps the selection out of the next messages, until it changes. */
  dropSelection(isDropped = true): void {
    this.isSelectionDropped = isDropped;
    this.changed.fire();
  }

  selection(): Selection | null {
    const lines = this.selectedLines();
    return lines && this.editor ? { ...lines, text: this.editor.document.getText(this.editor.selection) } : null;
  }

  /** The selection as a file reference, such as `main.rs:3-9`. */
  selectionName(nameOf: (path: string) => string = basename): string | null {
    const lines = this.selectedLines();
    if (!lines || !this.file) return null;
    return `${nameOf(this.file)}:${[...new Set([lines.startLine, lines.endLine])].join("-")}`;
  }

  private selectedLines(): Omit<Selection, "text"> | undefined {
    const range = this.editor?.selection;
    if (!range || range.isEmpty || !this.file || this.isSelectionDropped) return undefined;
    // A selection of whole lines ends at the start of the next one.
    return { startLine: range.start.line + 1, endLine: range.end.line + (range.end.character === 0 ? 0 : 1) };
  }
}
