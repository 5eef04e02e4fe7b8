import * as vscode from "vscode";
import { currentConfiguration, SECTION, settings } from "../editor/settings";
import { messageOf } from "../format";
import {
  type Configured,
  type EndpointInfo,
  type Event,
  type McpState,
  PROTOCOL_REVISION,
} from "../generated/protocol";
import type { HostState } from "../panelProtocol";
import { locateHost } from "./locate";
import { type ClientServices, HostProcess, type HostRequest } from "./process";

const MAX_CRASHES = 3;
const CRASH_WINDOW_MS = 60_000;

/** Keeps this window's one host running, and tells it of the current folders and settings. */
export class Supervisor {
  private readonly stateChanged = new vscode.EventEmitter<void>();
  private readonly started = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<Event>();
  private readonly mcpChanged = new vscode.EventEmitter<McpState>();
  readonly onDidChangeMcp = this.mcpChanged.event;
  readonly onDidChangeState = this.stateChanged.event;
  /** Fires for each new process, which knows nothing of what the last one had open. */
  readonly onDidStart = this.started.event;
  readonly onEvent = this.events.event;

  state: HostState = { kind: "starting" };
  private process: HostProcess | undefined;
  /** Starts and stops are chained on this, so that two hosts never run at once. */
  private transition: Promise<void> = Promise.resolve();
  private crashTimes: number[] = [];
  private writingDefaults = 0;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly services: ClientServices,
    private readonly log: vscode.OutputChannel,
  ) {
    const reconfigure = (): void => {
      this.configure().catch((error) => log.appendLine(`Settings were not applied: ${messageOf(error)}`));
    };
    context.subscriptions.push(
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeWorkspaceFolders(reconfigure),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration(`${SECTION}.hostPath`)) this.restart();
        else if (change.affectsConfiguration(SECTION) || change.affectsConfiguration("http")) reconfigure();
      }),
    );
  }

  readonly request: HostRequest = async (method, params) => {
    await this.transition;
    if (this.process) return this.process.request(method, params);
    throw new Error(this.state.kind === "failed" ? this.state.message : "The agent runs only in a trusted workspace.");
  };

  /** Sends the folders and settings as they are now, and returns the endpoint that they name. */
  async configure(): Promise<EndpointInfo> {
    // Settings are shared between windows, so a change that comes without the focus was made in another one.
    const keepModels = this.writingDefaults > 0 || !vscode.window.state.focused;
    const configured = await this.request("configure", currentConfiguration(this.context.extension, keepModels));
    this.becomeReady(configured);
    return configured.endpoint;
  }

  /** Gives the host the settings that `write` saves, and leaves every conversation its model. */
  async writeDefaults(write: () => Promise<void>): Promise<EndpointInfo> {
    this.writingDefaults++;
    try {
      await write();
      return await this.configure();
    } finally {
      this.writingDefaults--;
    }
  }

  /** Resolves once the host has started, or has failed to. */
  settled(): Promise<void> {
    return this.transition;
  }

  restart(): void {
    this.transition = this.stop().then(() => this.start());
  }

  stop(): Promise<void> {
    this.transition = this.transition.then(() => this.endProcess());
    return this.transition;
  }

  private async endProcess(): Promise<void> {
    const process = this.process;
    this.process = undefined;
    await process?.stop();
  }

  private async start(): Promise<void> {
    if (!vscode.workspace.isTrusted) return this.setState({ kind: "untrusted" });
    this.setState({ kind: "starting" });
    try {
      const program = await locateHost(settings().get("hostPath", ""), this.context.asAbsolutePath("bin"));
      this.log.appendLine(`Starting ${program}`);
      const process = new HostProcess(program, {
        services: this.services,
        onEvent: (event) => this.events.fire(event),
        onMcpChange: (state) => this.mcpChanged.fire(state),
        log: (line) => this.log.appendLine(line),
      });
      this.process = process;
      const { configured } = await process.request("initialize", {
        protocol: PROTOCOL_REVISION,
        version: this.context.extension.packageJSON.version,
        editor: `${vscode.env.appName} ${vscode.version}`,
        configuration: currentConfiguration(this.context.extension, true),
      });
      void process.ended.then((how) => this.process === process && this.recover(how));
      this.becomeReady(configured);
      this.started.fire();
    } catch (error) {
      await this.endProcess();
      this.fail(messageOf(error));
    }
  }

  private recover(how: string): void {
    this.process = undefined;
    this.log.appendLine(how);
    const now = Date.now();
    this.crashTimes = [...this.crashTimes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    if (this.crashTimes.length < MAX_CRASHES) this.restart();
    else this.fail(`${how} That is ${this.crashTimes.length} times within a minute, so it was not started again.`);
  }

  private becomeReady({ problems }: Configured): void {
    for (const problem of problems) this.log.appendLine(problem.text);
    this.setState({ kind: "ready", problems });
  }

  private fail(message: string): void {
    this.log.appendLine(message);
    this.setState({ kind: "failed", message });
  }

  private setState(state: HostState): void {
    this.state = state;
    this.stateChanged.fire();
  }
}
