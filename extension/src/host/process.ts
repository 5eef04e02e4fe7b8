import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { createInterface } from "node:readline";
import { createMessageConnection, type MessageConnection } from "vscode-jsonrpc/node";
import {
  type ClientRequests,
  EVENT,
  type Event,
  type HostRequests,
  MCP_CHANGED,
  type McpState,
} from "../generated/protocol";
import { LineReader, LineWriter } from "./lineTransport";

export type HostRequest = <M extends keyof HostRequests>(
  method: M,
  params: HostRequests[M]["params"],
) => Promise<HostRequests[M]["result"]>;

export type ClientServices = {
  [M in keyof ClientRequests]: (params: ClientRequests[M]["params"]) => PromiseLike<ClientRequests[M]["result"]>;
};

export interface HostPeer {
  services: Partial<ClientServices>;
  onEvent(event: Event): void;
  onMcpChange(state: McpState): void;
  log(line: string): void;
}

const STOP_GRACE_MS = 3000;

function startFailure(program: string, { message }: Error): string {
  const sought = isAbsolute(program)
    ? ""
    : ` This copy of Coding Harness has none of its own, so ${program} was looked for on PATH.`;
  return `The host could not be started (${message}).${sought} Reinstall the extension, or set codingHarness.hostPath.`;
}

/** One run of `harness-host serve`. */
export class HostProcess {
  /** Says how the process ended, in a sentence for the user. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly connection: MessageConnection;

  constructor(program: string, peer: HostPeer) {
    // Windows looks for a bare name in the working folder first, so that must not be the project.
    this.child = spawn(program, ["serve"], { cwd: homedir(), windowsHide: true });
    this.ended = new Promise((resolve) => {
      this.child.on("error", (error) => resolve(startFailure(program, error)));
      this.child.on("close", (code, signal) => resolve(`The host ended (${signal ?? `exit code ${code}`}).`));
    });
    createInterface({ input: this.child.stderr }).on("line", peer.log);

    this.connection = createMessageConnection(new LineReader(this.child.stdout), new LineWriter(this.child.stdin));
    this.connection.onError(([error]) => peer.log(`Connection error: ${error.message}`));
    this.connection.onNotification(EVENT, peer.onEvent);
    this.connection.onNotification(MCP_CHANGED, peer.onMcpChange);
    for (const [method, service] of Object.entries(peer.services))
      this.connection.onRequest<unknown, void>(method, service);
    this.connection.listen();
    // The last messages are still in the connection's queue, which is drained one per turn of the event loop.
    void this.ended.then(() => setImmediate(() => this.connection.dispose()));
  }

  readonly request: HostRequest = async (method, params) => {
    try {
      return await this.connection.sendRequest(method, params);
    } catch (error) {
      const isOver = this.child.exitCode !== null || this.child.signalCode !== null;
      throw isOver ? new Error(await this.ended) : error;
    }
  };

  /** Closing its input lets the host end its own children, which a signal would not. */
  async stop(): Promise<void> {
    this.child.stdin.end();
    const overdue = setTimeout(() => this.child.kill("SIGKILL"), STOP_GRACE_MS);
    await this.ended;
    clearTimeout(overdue);
  }
}
