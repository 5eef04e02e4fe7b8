import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../../format";
import type { McpServer, McpStatus } from "../../generated/protocol";
import type { McpAction, Place } from "../../mcp/messages";
import { applyRemedy } from "../bridge";
import { Exact } from "../code/Exact";
import { Icon, Link, once } from "../controls";
import { dialog } from "../state";
import { asEntry, fieldsOf } from "./entry";
import type { Editing } from "./ServerForm";

const STATES: Record<McpStatus["kind"], [icon: string, label: string]> = {
  idle: ["circle-large", "Not started"],
  disabled: ["circle-slash", "Disabled"],
  unaccepted: ["shield", "Not accepted"],
  starting: ["loading codicon-modifier-spin", "Starting"],
  waitingForUser: ["question", "Waiting for you"],
  ready: ["pass", "Connected"],
  failed: ["error", "Failed"],
};
const SOURCES = { userSettings: "User settings", workspaceSettings: "Workspace settings", session: "This session" };

interface RowProps {
  server: McpServer;
  run(action: McpAction): void;
  edit(editing: Editing): void;
}

function SettingsActions({ server, from, run, edit }: RowProps & { from: Place }): JSX.Element {
  const [isRemoving, setRemoving] = useState(false);
  const entry = asEntry(server.entry);
  const { disabled, ...enabled } = entry;
  const remove: McpAction = { kind: "remove", from };
  // An entry that only switches off a file's server has nothing left to say once it is on.
  const toggle: McpAction =
    disabled && Object.keys(enabled).length === 0
      ? remove
      : { kind: "save", from, to: from, entry: disabled ? enabled : { ...enabled, disabled: true } };
  return (
    <>
      <Link onClick={() => edit({ from, entry })}>Edit</Link>
      <Link onClick={() => run(toggle)}>{disabled ? "Enable" : "Disable"}</Link>
      <Link onClick={() => setRemoving(!isRemoving)}>{isRemoving ? "Keep" : "Remove"}</Link>
      {isRemoving && <Link onClick={once(() => run(remove))}>Yes, remove it</Link>}
    </>
  );
}

export function ServerRow(props: RowProps): JSX.Element {
  const { id, source, entry, status } = props.server;
  const [icon, label] = STATES[status.kind];
  const { type, command, args, url } = fieldsOf(asEntry(entry));
  const target = type === "stdio" ? `${command} ${args.replaceAll("\n", " ")}` : url;
  const origin = source.kind === "file" ? source.path : SOURCES[source.kind];
  const signOut = (): void => props.run({ kind: "signOut", server: id });
  return (
    <section class="server" aria-label={id}>
      <header>
        <Icon name={icon} />
        <h3>
          <Exact text={id} oneLine />
        </h3>
        <span class="meta" role="status">
          {label}
        </span>
      </header>
      <p class="meta truncate" title={target}>
        <Exact text={[origin, target.trim()].filter(Boolean).join(" · ")} oneLine />
      </p>
      {status.kind === "failed" && (
        <pre class="output" tabIndex={0}>
          {status.error}
        </pre>
      )}
      {status.kind === "ready" && (
        <details>
          <summary>{plural(status.tools.length, "tool")}</summary>
          <ul class="tags">
            {status.tools.map(({ name, fullName, description }) => (
              <li title={`${fullName}\n${description}`}>
                <Exact text={name} oneLine />
              </li>
            ))}
          </ul>
        </details>
      )}
      <div class="alternatives">
        {status.kind === "unaccepted" && <Link onClick={() => dialog.show("project")}>Review</Link>}
        {source.kind === "file" && (
          <Link onClick={() => applyRemedy({ kind: "openFile", path: source.absolutePath, line: null })}>Open</Link>
        )}
        {(source.kind === "userSettings" || source.kind === "workspaceSettings") && (
          <SettingsActions {...props} from={{ layer: source.kind, id }} />
        )}
        {(status.kind === "ready" ? status.signedIn : status.kind === "failed" && type !== "stdio") && (
          <Link onClick={signOut}>Sign out</Link>
        )}
      </div>
    </section>
  );
}
