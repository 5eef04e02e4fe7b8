import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../format";
import type { McpAction } from "../../mcp/messages";
import { manageMcp } from "../bridge";
import { Button } from "../controls";
import { Dialog } from "../dialogs/Dialog";
import { environment } from "../state";
import { Failure, NoticeCard } from "../transcript/NoticeCard";
import { type Editing, ServerForm } from "./ServerForm";
import { ServerRow } from "./ServerRow";

export function McpDialog(): JSX.Element {
  const [editing, setEditing] = useState<Editing | null>(null);
  const [error, setError] = useState("");
  const run = (action: McpAction): void => {
    setError("");
    manageMcp(action).catch((cause) => setError(messageOf(cause)));
  };
  useEffect(() => run({ kind: "start" }), []);

  // Each is a dialog of its own, so that the focus starts anew when the control that had it is gone.
  if (editing)
    return (
      <Dialog key="form" title={editing.from ? "Edit MCP server" : "Add MCP server"}>
        <ServerForm {...editing} onDone={() => setEditing(null)} />
      </Dialog>
    );
  const { enabled = true, servers, problems } = environment.value.mcp ?? {};
  return (
    <Dialog key="list" title="MCP servers">
      <label class="choice">
        <input type="checkbox" checked={enabled} onChange={() => run({ kind: "enable", isOn: !enabled })} />
        Offer the tools of MCP servers
      </label>
      {problems?.map((problem) => (
        <NoticeCard {...problem} />
      ))}
      {enabled && servers?.length === 0 && <p class="muted">There are none yet. Add one here, or in .mcp.json.</p>}
      {servers?.map((server) => (
        <ServerRow key={server.id} server={server} run={run} edit={setEditing} />
      ))}
      <Failure text={error} />
      <div class="actions pinned">
        <Button primary onClick={() => setEditing({ from: null, entry: {} })}>
          Add server
        </Button>
        <Button onClick={() => run({ kind: "reload" })}>Reload</Button>
      </div>
    </Dialog>
  );
}
