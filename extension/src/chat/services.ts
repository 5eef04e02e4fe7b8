import type * as vscode from "vscode";
import type { AgentChooser } from "../agents/chooser";
import type { EditorFocus } from "../editor/focus";
import type { Supervisor } from "../host/supervisor";
import type { McpServers } from "../mcp/servers";
import type { Instructions } from "../project/instructions";
import type { Permissions } from "../project/permissions";
import type { Skills } from "../project/skills";
import type { Remedies } from "../remedies";

/** The parts of the extension that the chat draws on. */
export interface ChatServices {
  host: Supervisor;
  remedies: Remedies;
  instructions: Instructions;
  permissions: Permissions;
  skills: Skills;
  agents: AgentChooser;
  mcp: McpServers;
  focus: EditorFocus;
  log: vscode.OutputChannel;
}
