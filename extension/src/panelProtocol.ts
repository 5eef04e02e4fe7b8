// The messages between the extension and the panel's page.

import type { Decision, EndpointInfo, Event, Fix, Notice, Snapshot } from "./generated/protocol";

export type HostState =
  | { kind: "starting" }
  | { kind: "untrusted" }
  | { kind: "ready"; endpoint: EndpointInfo; problems: Notice[] }
  | { kind: "failed"; message: string };

/** What the panel shows besides the conversation. */
export interface Environment {
  host: HostState;
  hasFolder: boolean;
  showThinking: boolean;
}

/** A fix that the host suggests, or one for a state in which there is no host to suggest it. */
export type Remedy = Fix | { kind: "manageTrust" | "openFolder" | "restartHost" | "showLog" };

/** One changed file of an item. `approval` is set while the change is only proposed. */
export interface ChangeRef {
  item: string;
  absolutePath: string;
  approval: string | null;
}

export type ToPanel =
  | { type: "environment"; environment: Environment }
  | { type: "snapshot"; snapshot: Snapshot }
  | { type: "events"; events: Event[] }
  | { type: "focus" }
  | { type: "restoreDraft"; text: string };

export type FromPanel =
  | { type: "ready" }
  | { type: "send"; text: string }
  | { type: "stop" }
  | { type: "answer"; approval: string; decision: Decision }
  | { type: "openDiff"; change: ChangeRef }
  | { type: "openReference"; path: string; line: number | null }
  | { type: "copy"; text: string }
  | { type: "insert"; text: string }
  | { type: "remedy"; remedy: Remedy };
