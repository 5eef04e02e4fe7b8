// The messages between the extension and the panel's page.

import type {
  Agents,
  Attachment,
  Decision,
  Event,
  FileSummary,
  Fix,
  HostRequests,
  InstructionFiles,
  JsonValue,
  McpState,
  Mode,
  Notice,
  PermissionState,
  SkillInfo,
  Snapshot,
  UndoTarget,
} from "./generated/protocol";
import type { McpAction } from "./mcp/messages";

export type HostState =
  | { kind: "starting" }
  | { kind: "untrusted" }
  | { kind: "ready"; problems: Notice[] }
  | { kind: "failed"; message: string };

/** The settings that the panel's dialog offers, with their labels. */
export const PANEL_SETTINGS = {
  reasoningEffort: "Reasoning effort",
  showThinking: "Show thinking",
  webSearch: "Web search",
  "subagents.enabled": "Read-only subagents",
  planApproval: "Plan approval",
  "chat.saveEnabled": "Save conversations",
  "chat.saveFolder": "Folder for conversations",
  "compaction.autoCompact": "Compact automatically",
  "compaction.localFallback": "Local fallback",
} as const;

export type PanelSettingKey = keyof typeof PANEL_SETTINGS;

/** A switch or a text, or a choice if it has options. */
export interface PanelSetting {
  value: JsonValue;
  description: string;
  options?: JsonValue[];
}

/** What the panel shows besides the conversation. */
export interface Environment {
  host: HostState;
  hasFolder: boolean;
  settings: Partial<Record<PanelSettingKey, PanelSetting>>;
  instructions: InstructionFiles | null;
  /** Of the chat on show, like `agents`. Both are null from a switch until the host has answered. */
  permissions: PermissionState | null;
  skills: SkillInfo[];
  agents: Agents | null;
  mcp: McpState | null;
  /** The waiting edits that the user has changed in the diff editor. */
  editedApprovals: string[];
  /** Names the selected lines that go with the next message, such as `main.rs:3-9`. */
  selection: string | null;
}

/** What holds until the host has answered. */
export const NO_ENVIRONMENT: Environment = {
  host: { kind: "starting" },
  hasFolder: true,
  settings: {},
  instructions: null,
  permissions: null,
  skills: [],
  agents: null,
  mcp: null,
  editedApprovals: [],
  selection: null,
};

/** A fix that the host suggests, or one for a state in which there is no host to suggest it. */
export type Remedy = Fix | { kind: "manageTrust" | "openFolder" | "restartHost" | "showLog" };

/** The editor commands that the panel may run. */
export const PANEL_COMMANDS = [
  "newTask",
  "stop",
  "chooseModel",
  "compact",
  "previewContext",
  "chooseMode",
  "chooseAgent",
  "searchChats",
  "revertLastTask",
] as const;

export type PanelCommand = (typeof PANEL_COMMANDS)[number];

/** The host's requests that the panel may make. The extension names the conversation. */
export const RELAYED_REQUESTS = [
  "models/describe",
  "image/check",
  "image/get",
  "conversation/compact",
  "context/meter",
  "compaction/trace",
  "diff/hunks",
  "undo/preview",
  "undo/apply",
  "files/find",
] as const satisfies (keyof HostRequests)[];

export type RelayedRequest = (typeof RELAYED_REQUESTS)[number];

export type DialogName = "context" | "settings" | "trace" | "help" | "project" | "mcp" | "undo";

/** One changed file of an item. `approval` is set while the change is only proposed. */
export interface ChangeRef {
  item: string;
  absolutePath: string;
  approval: string | null;
  /** Whether the user may apply their own version of the proposed file. */
  isEditable: boolean;
}

export interface Message {
  text: string;
  images: Attachment[];
}

/** What goes into the message box. `refusal` says why it was not sent or attached. */
export type ReturnedMessage = Message & { refusal?: string };

export type SettingChange =
  { type: "setting"; key: PanelSettingKey; value: JsonValue } | { type: "skill"; name: string; enabled: boolean };

export type ToPanel =
  | { type: "environment"; environment: Environment }
  /** `replaces` names a chat that can no longer be opened, and whose place this one takes. */
  | { type: "snapshot"; snapshot: Snapshot; replaces?: string }
  | { type: "events"; events: Event[] }
  | { type: "focus" }
  | { type: "show"; dialog: DialogName }
  | { type: "undo"; target: UndoTarget }
  /** What was typed in the other page. */
  | { type: "draft"; conversation: string; text: string }
  /** Without `conversation`, it is for the chat on show. */
  | ({ type: "addToDraft"; conversation?: string } & ReturnedMessage)
  | { type: "reply"; id: number; result?: unknown; error?: string };

/** Each message names the chat that the page showed, since the extension may have switched by the time it arrives. */
export type FromPanel = PanelAction & { conversation: string | null };

export type PanelAction =
  | { type: "ready" }
  | { type: "draft"; text: string; hasImages: boolean }
  | ({ type: "send"; mode?: Mode } & Message)
  | { type: "setMode"; mode: Mode }
  | { type: "acceptProjectFile"; hash: string }
  | { type: "stopBackground"; id: string }
  | { type: "command"; name: PanelCommand }
  | { type: "request"; id: number; method: RelayedRequest; params: object }
  | { type: "answer"; approval: string; decision: Decision }
  | { type: "openDiff"; change: ChangeRef }
  | { type: "review"; item: string; files: FileSummary[] }
  | { type: "openUndo"; target: UndoTarget; absolutePath: string }
  | { type: "fork"; item: string }
  | { type: "openReference"; path: string; line: number | null }
  | { type: "copy"; id: number; text: string }
  | { type: "editQueued"; id: string; text: string | null }
  | { type: "mcp"; id: number; action: McpAction }
  | { type: "insert"; text: string }
  | { type: "dropSelection" }
  | ({ id: number } & SettingChange)
  | { type: "remedy"; remedy: Remedy };
