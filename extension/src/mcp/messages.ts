// What the MCP dialog asks of the extension.

import type { JsonValue } from "../generated/protocol";

export type Layer = "userSettings" | "workspaceSettings";
export type Entry = Record<string, JsonValue>;

/** Where in the settings a server is written. */
export interface Place {
  layer: Layer;
  id: string;
}

export type McpAction =
  | { kind: "start" | "reload" }
  | { kind: "enable"; isOn: boolean }
  | { kind: "signOut"; server: string }
  /** `from` is null for a new server, and differs from `to` for one that is renamed or moved. */
  | { kind: "save"; from: Place | null; to: Place; entry: Entry }
  | { kind: "remove"; from: Place };
