import type { JSX } from "preact";
import type { McpStatus } from "../../generated/protocol";
import { Chip, Icon } from "../controls";
import { dialog, environment } from "../state";

/** Counts the servers that the next task can use. It takes no room in a workspace that has none. */
export function McpChip(): JSX.Element | null {
  const { mcp } = environment.value;
  if (!mcp || mcp.servers.length + mcp.problems.length === 0) return null;
  const count = (...kinds: McpStatus["kind"][]): number =>
    mcp.servers.filter(({ status }) => kinds.includes(status.kind)).length;
  const [all, usable] = [mcp.servers.length, mcp.servers.length - count("disabled", "unaccepted", "failed")];
  return (
    <Chip class="mcp" title={`MCP servers: ${count("ready")} of ${all} connected`} onClick={() => dialog.show("mcp")}>
      {count("failed") + mcp.problems.length > 0 && <Icon name="warning" label="Problem" />}
      mcp: {mcp.enabled ? (usable < all ? `${usable}/${all}` : all) : "off"}
    </Chip>
  );
}
