// The messages between the extension and the agent editor's page. Their text has LF line endings.

import type { AgentOverview, Fix } from "../generated/protocol";
import type { Remedy } from "../panelProtocol";

/** What the form offers to tick or pick. */
export interface AgentChoices {
  models: string[];
  groups: string[];
  tools: string[];
  skills: string[];
  servers: string[];
}

/** `line` is set when the problem is in the file itself. */
export type Inspection = { overview: AgentOverview } | { problem: string; line: number | null; fixes: Fix[] };

export type ToAgentEditor =
  /** `revision` rises with each change that did not come from this page, such as an undo. */
  | { type: "text"; text: string; revision: number }
  | { type: "standing"; isActive: boolean; isDirty: boolean }
  | { type: "choices"; choices: Partial<AgentChoices> }
  | { type: "inspection"; inspection: Inspection };

export type FromAgentEditor =
  | { type: "ready" }
  | { type: "edit"; text: string; revision: number }
  | { type: "use" | "stopUsing" | "save" }
  | { type: "openText"; line: number | null }
  | { type: "remedy"; remedy: Remedy };
