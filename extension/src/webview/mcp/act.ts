import type { McpAction } from "../../mcp/messages";
import { ask } from "../bridge";

export function act(action: McpAction): Promise<unknown> {
  return ask((id) => ({ type: "mcp", id, action }));
}
