import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { markProblem } from "../editor/problemMarkers";
import type { Proposals } from "../editor/proposals";
import { panelSettings, settings, workspaceRoots } from "../editor/settings";
import type { Event, Mode } from "../generated/protocol";
import type { Environment } from "../panelProtocol";
import type { ChatServices } from "./services";

/** A checkout changes many files at once, and one look at the end of it is enough. */
const SETTLE_MS = 300;

/** Gathers what the panel shows besides the conversation, and publishes it whenever it changes. */
export class EnvironmentFeed {
  private described: Pick<Environment, "instructions" | "permissions" | "skills" | "agents" | "mcp"> = {
    instructions: null,
    permissions: null,
    skills: [],
    agents: null,
    mcp: null,
  };
  private published: Environment | undefined;
  private conversation: string | undefined;
  private lastMode: Mode | null = null;
  private asking: NodeJS.Timeout | undefined;

  constructor(
    private readonly extension: vscode.Extension<unknown>,
    private readonly services: ChatServices,
    private readonly proposals: Proposals,
    private readonly publish: (environment: Environment) => void,
  ) {}

  register(): vscode.Disposable {
    const { host, instructions, permissions, skills, agents, mcp, focus } = this.services;
    const watcher = vscode.workspace.createFileSystemWatcher(
      "{**/*.md,**/*.mdc,**/.cursorrules,**/*mcp.json,**/.harness/**}",
    );
    const instructionMarkers = vscode.languages.createDiagnosticCollection();
    const permissionMarkers = vscode.languages.createDiagnosticCollection();
    const causes: vscode.Event<unknown>[] = [
      watcher.onDidCreate,
      watcher.onDidChange,
      watcher.onDidDelete,
      // The user's own files lie outside the workspace, and the terminal can change the mode.
      vscode.workspace.onDidSaveTextDocument,
      vscode.window.onDidChangeWindowState,
      // The folders of open files may hold instructions too.
      vscode.window.onDidChangeActiveTextEditor,
      host.onDidChangeState,
    ];
    const changes = [host.onDidChangeState, focus.onDidChange, this.proposals.onDidEdit];
    return vscode.Disposable.from(
      watcher,
      instructionMarkers,
      permissionMarkers,
      { dispose: () => clearTimeout(this.asking) },
      ...causes.map((cause) => cause(() => this.askSoon())),
      ...changes.map((change) => change(() => this.update())),
      host.onEvent((event) => this.follow(event)),
      mcp.onDidList((state) => this.update({ mcp: state })),
      skills.onDidList((found) => this.update({ skills: found })),
      agents.onDidList((found) => this.update({ agents: found })),
      instructions.onDidList((files) => {
        this.update({ instructions: files });
        void markProblem(instructionMarkers, files.problem);
      }),
      permissions.onDidDescribe((state) => {
        this.update({ permissions: state });
        void markProblem(permissionMarkers, state.problem);
      }),
    );
  }

  current(): Environment {
    const { host, focus } = this.services;
    return {
      ...this.described,
      host: host.state,
      hasFolder: workspaceRoots().length > 0,
      settings: panelSettings(this.extension),
      selection: settings().get("context.files") ? focus.selectionName() : null,
      editedApprovals: this.proposals.editedApprovals(),
    };
  }

  /** The last chat's mode and agent are taken down until the host has told this one's. */
  showChat(conversation: string): void {
    if (conversation !== this.conversation) this.update({ permissions: null, agents: null });
    this.conversation = conversation;
    this.ask();
  }

  private follow(event: Event): void {
    const hasEnded = event.type === "item" && ["taskEnd", "undo"].includes(event.item.kind);
    if (hasEnded) this.askSoon();
    if (event.type !== "status" || event.conversation !== this.conversation) return;
    if (event.status.mode !== this.lastMode) this.ask();
    this.lastMode = event.status.mode;
  }

  private update(described: Partial<typeof this.described> = {}): void {
    Object.assign(this.described, described);
    const environment = this.current();
    if (!isDeepStrictEqual(environment, this.published)) this.publish(environment);
    this.published = environment;
  }

  private askSoon(): void {
    clearTimeout(this.asking);
    this.asking = setTimeout(() => this.ask(), SETTLE_MS);
  }

  private ask(): void {
    const { instructions, permissions, skills, agents, mcp } = this.services;
    clearTimeout(this.asking);
    // Without a host or a folder there is no answer, and the panel already says which is missing.
    void Promise.allSettled([permissions.describe(), agents.list(), instructions.list(), skills.list(), mcp.list()]);
  }
}
