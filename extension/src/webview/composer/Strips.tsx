// One-line notes above the message box, each with what to do about it.

import type { JSX } from "preact";
import { percent } from "../../format";
import { conversationId, post, runCommand } from "../bridge";
import { Exact } from "../code/Exact";
import { Icon, IconButton, Link } from "../controls";
import { activity, contextShare, dialog, isAvailable, isCrowded, permissions, status } from "../state";
import { Queued } from "../workflow/Queued";
import { Todos } from "../workflow/Todos";
import { Elapsed } from "./ActivityStrip";

export function Strips(): JSX.Element | null {
  if (!isAvailable.value) return null;
  return (
    <div class="strips">
      {permissions.value?.unaccepted[0] && (
        <div class="activity">
          <Icon name="shield" />
          <span class="truncate">The project asks for rights</span>
          <Link onClick={() => dialog.show("project")}>Review</Link>
        </div>
      )}
      {isCrowded.value && !activity.value && (
        <div class="activity">
          <Icon name="warning" />
          <span class="truncate">The context is {percent(contextShare.value)} full</span>
          <Link onClick={() => runCommand("compact")}>Compact</Link>
        </div>
      )}
      {status.value?.background.map(({ id, command, sinceMs }) => (
        <div key={id} class="activity">
          <Icon name="terminal" label="In the background" />
          <span class="truncate" title={command}>
            <Exact text={command} oneLine />
          </span>
          <Elapsed sinceMs={sinceMs} />
          <IconButton
            icon="stop-circle"
            label={`Stop ${command}`}
            onClick={() => post({ type: "stopBackground", id })}
          />
        </div>
      ))}
      {status.value?.todos && <Todos progress={status.value.todos} />}
      {status.value?.queued.map((message) => (
        <Queued key={`${conversationId.value}/${message.id}`} message={message} />
      ))}
      {!activity.value && status.value?.queued[0] && <p class="activity">Queued until you send again</p>}
    </div>
  );
}
