import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { EditorFocus } from "../editor/focus";
import type { Instructions } from "../editor/instructions";
import { panelSettings, settings, workspaceRoots } from "../editor/settings";
import type { InstructionFiles } from "../generated/protocol";
import type { Supervisor } from "../host/supervisor";
import type { Environment } from "../panelProtocol";

/** A checkout changes many files at once, and one look at the end of it is enough. */
const SETTLE_MS = 300;

/** Gathers what the panel shows besides the conversation, and publishes it whenever it changes. */
export class EnvironmentFeed {
  private instructionFiles: InstructionFiles | null = null;
  private published: Environment | undefined;
  private relisting: NodeJS.Timeout | undefined;

  constructor(
    private readonly extension: vscode.Extension<unknown>,
    private readonly host: Supervisor,
    private readonly instructions: Instructions,
    private readonly focus: EditorFocus,
    private readonly publish: (environment: Environment) => void,
  ) {}

  register(): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher("**/{*.md,*.mdc,.cursorrules}");
    const causes: vscode.Event<unknown>[] = [
      watcher.onDidCreate,
      watcher.onDidChange,
      watcher.onDidDelete,
      // The folders of open files may hold instructions too.
      vscode.window.onDidChangeActiveTextEditor,
      this.host.onDidChangeState,
    ];
    return vscode.Disposable.from(
      watcher,
      { dispose: () => clearTimeout(this.relisting) },
      ...causes.map((cause) => cause(() => this.relistSoon())),
      this.host.onDidChangeState(() => this.update()),
      this.focus.onDidChange(() => this.update()),
      this.instructions.onDidList((files) => {
        this.instructionFiles = files;
        this.update();
      }),
    );
  }

  current(): Environment {
    return {
      host: this.host.state,
      hasFolder: workspaceRoots().length > 0,
      settings: panelSettings(this.extension),
      instructions: this.instructionFiles,
      selection: settings().get("context.files") ? this.focus.selectionName() : null,
    };
  }

  private update(): void {
    const environment = this.current();
    if (!isDeepStrictEqual(environment, this.published)) this.publish(environment);
    this.published = environment;
  }

  private relistSoon(): void {
    clearTimeout(this.relisting);
    // Without a host or a folder there is no list, and the panel already says which is missing.
    this.relisting = setTimeout(() => this.instructions.list().catch(() => {}), SETTLE_MS);
  }
}
