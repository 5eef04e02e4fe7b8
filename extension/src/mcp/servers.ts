import * as vscode from "vscode";
import { settings, writeSetting } from "../editor/settings";
import type { McpState } from "../generated/protocol";
import type { Supervisor } from "../host/supervisor";
import type { Entry, Layer, McpAction, Place } from "./messages";

const KEY = "mcp.servers";

/** One layer alone. The merged value would copy a project's servers into the user's settings, which need no accepting. */
function serversIn(layer: Layer): Record<string, Entry> {
  const values = settings().inspect<Record<string, Entry>>(KEY);
  return { ...(layer === "userSettings" ? values?.globalValue : values?.workspaceValue) };
}

async function write(layer: Layer, servers: Record<string, Entry>): Promise<void> {
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const value = Object.keys(servers).length > 0 ? servers : undefined;
  await writeSetting(KEY, value, layer === "userSettings" ? Global : Workspace);
}

async function remove({ layer, id }: Place): Promise<void> {
  const { [id]: _, ...others } = serversIn(layer);
  await write(layer, others);
}

/** The new entry is written before the old one goes, so that a failure between the two loses nothing. */
async function save(from: Place | null, to: Place, entry: Entry): Promise<void> {
  const servers = serversIn(to.layer);
  const stays = from?.layer === to.layer && from.id === to.id;
  if (!stays && Object.hasOwn(servers, to.id))
    throw new Error(`These settings already have a server named ${to.id}. Choose another name.`);
  await write(to.layer, { ...servers, [to.id]: entry });
  if (from && !stays) await remove(from);
}

/** Follows the host's MCP servers, and edits the ones in the settings. */
export class McpServers {
  private readonly listed = new vscode.EventEmitter<McpState>();
  readonly onDidList = this.listed.event;

  constructor(private readonly host: Supervisor) {
    host.onDidChangeMcp((state) => this.listed.fire(state));
  }

  /** Without `start`, no server is run and nothing is asked of the user. */
  async list(start = false): Promise<void> {
    this.listed.fire(await this.host.request("mcp/list", { start }));
  }

  async act(action: McpAction): Promise<unknown> {
    switch (action.kind) {
      case "start":
        return this.list(true);
      case "reload":
        return this.host.request("mcp/reload", {});
      case "signOut":
        return this.host.request("mcp/signOut", { server: action.server });
      case "enable":
        return this.reconnectAfter(writeSetting("mcp.enabled", action.isOn));
      case "save":
        return this.reconnectAfter(save(action.from, action.to, action.entry));
      case "remove":
        return this.reconnectAfter(remove(action.from));
    }
  }

  private async reconnectAfter(written: Promise<void>): Promise<void> {
    await written;
    await this.host.configure();
    await this.list(true);
  }
}
