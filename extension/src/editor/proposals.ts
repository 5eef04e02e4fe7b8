import * as vscode from "vscode";
import { hasSameLines } from "./documents";

const PROPOSAL_SCHEME = "coding-harness-proposal";

interface Draft {
  proposed: string;
  saved: Uint8Array;
  isEdited: boolean;
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("A proposal can only be edited.");
}

/** Proposed files that the user can edit, held in memory. A URI's query is its approval's id. */
export class Proposals implements vscode.FileSystemProvider {
  private readonly edited = new vscode.EventEmitter<void>();
  /** Fires when a proposal starts or stops differing from the model's. */
  readonly onDidEdit = this.edited.event;
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  private readonly drafts = new Map<string, Draft>();

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(PROPOSAL_SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.review(document.uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.review(uri)),
    );
  }

  add(approval: string, path: string, proposed: string): vscode.Uri {
    const uri = vscode.Uri.file(path).with({ scheme: PROPOSAL_SCHEME, query: approval });
    if (!this.drafts.has(approval)) {
      // Where the settings could make VS Code read it otherwise, a byte order mark says that it is UTF-8.
      const files = vscode.workspace.getConfiguration("files", uri);
      const mark = files.get("encoding") === "utf8" && !files.get("autoGuessEncoding") ? "" : "\uFEFF";
      this.drafts.set(approval, { proposed, saved: Buffer.from(mark + proposed), isEdited: false });
    }
    return uri;
  }

  editedApprovals(): string[] {
    return [...this.drafts].filter(([, { isEdited }]) => isEdited).map(([approval]) => approval);
  }

  /** The user's version, if it is not the model's. */
  editedText(approval: string): string | undefined {
    const draft = this.drafts.get(approval);
    if (!draft) return undefined;
    const text =
      this.documents()
        .find(({ uri }) => uri.query === approval)
        ?.getText() ?? new TextDecoder().decode(draft.saved);
    return hasSameLines(text, draft.proposed) ? undefined : text;
  }

  /** Saving first lets a tab close without a question about text that no longer matters. */
  async keepOnly(waiting: string[]): Promise<void> {
    const settled = [...this.drafts.keys()].filter((approval) => !waiting.includes(approval));
    await Promise.all(
      this.documents().map((document) => document.isDirty && settled.includes(document.uri.query) && document.save()),
    );
    for (const approval of settled) this.drafts.delete(approval);
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: this.readFile(uri).length };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return this.draftAt(uri).saved;
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): void {
    this.draftAt(uri).saved = content;
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  readonly createDirectory = refuse;
  readonly delete = refuse;
  readonly rename = refuse;

  private documents(): vscode.TextDocument[] {
    return vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === PROPOSAL_SCHEME);
  }

  private draftAt(uri: vscode.Uri): Draft {
    const draft = this.drafts.get(uri.query);
    if (!draft) throw vscode.FileSystemError.FileNotFound(uri);
    return draft;
  }

  private review({ scheme, query: approval }: vscode.Uri): void {
    const draft = scheme === PROPOSAL_SCHEME && this.drafts.get(approval);
    if (!draft || draft.isEdited === (this.editedText(approval) !== undefined)) return;
    draft.isEdited = !draft.isEdited;
    this.edited.fire();
  }
}
