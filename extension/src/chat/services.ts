import type * as vscode from "vscode";
import type { EditorFocus } from "../editor/focus";
import type { Instructions } from "../editor/instructions";
import type { Supervisor } from "../host/supervisor";
import type { McpServers } from "../mcp/servers";
import type { Permissions } from "../permissions/permissions";
import type { Remedies } from "../remedies";
import type { Catalogue } from "../workflow/catalogue";

/** The parts of the extension that the chat draws on. */
export interface ChatServices {
  host: Supervisor;
  remedies: Remedies;
  instructions: Instructions;
  permissions: Permissions;
  catalogue: Catalogue;
  mcp: McpServers;
  focus: EditorFocus;
  log: vscode.OutputChannel;
}
