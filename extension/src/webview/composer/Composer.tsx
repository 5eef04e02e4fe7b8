import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post, runCommand } from "../bridge";
import { IconButton } from "../controls";
import { isSubmitKey } from "../keys";
import { activity, focusRequests, following, isAvailable, items } from "../state";
import { AttachButton, Attachments, pasteFiles } from "./Attachments";
import { attaching, attachments, draft, setDraft, takeDraft } from "./draft";
import { Pickers } from "./Pickers";
import { recallPrompt, rememberPrompt } from "./promptHistory";
import { LIST_ID, Suggestions, useSuggestions } from "./Suggestions";
import { runSlashCommand, SLASH_COMMANDS } from "./slashCommands";

function canSend(): boolean {
  const hasContent = draft.value.trim() !== "" || attachments.value.length > 0;
  return isAvailable.value && hasContent && attaching.value === 0;
}

function send(): void {
  if (!canSend()) return;
  const command = SLASH_COMMANDS.find(({ name }) => name === draft.value.trim());
  if (command) runSlashCommand(command);
  else sendDraft();
}

function sendDraft(): void {
  rememberPrompt(draft.value);
  const { text, images } = takeDraft();
  const planned = /^\/plan\s+(.*)/s.exec(text)?.[1];
  post(planned === undefined ? { type: "send", text, images } : { type: "send", text: planned, images, mode: "plan" });
  following.value = true;
}

function placeholder(): string {
  if (activity.value) return "Add to the task";
  return items.value.length > 0 ? "Reply, or describe the next task" : "Describe a task, or type / or @";
}

export function Composer(): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => focusRequests.subscribe((count) => count > 0 && box.current?.focus()), []);
  const [caret, setCaret] = useState(0);
  const trackCaret = (): void => setCaret(box.current?.selectionEnd ?? 0);
  const suggestions = useSuggestions(box.current, caret);
  const isSuggesting = suggestions.rows.length > 0;

  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void => {
    if (suggestions.handleKey(event) || recallPrompt(event, event.currentTarget)) {
      event.preventDefault();
    } else if (isSubmitKey(event)) {
      event.preventDefault();
      send();
    }
  };

  return (
    <div class="composer">
      {isSuggesting && <Suggestions {...suggestions} />}
      <Attachments />
      {/* A hidden copy of the text gives the box its height. */}
      <div class="message-box" data-text={draft.value}>
        <textarea
          ref={box}
          rows={1}
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={isSuggesting ? LIST_ID : undefined}
          aria-activedescendant={isSuggesting ? `${LIST_ID}-${suggestions.active}` : undefined}
          placeholder={placeholder()}
          value={draft.value}
          onInput={(event) => {
            setDraft(event.currentTarget.value);
            trackCaret();
          }}
          onKeyUp={trackCaret}
          onClick={trackCaret}
          onKeyDown={onKeyDown}
          onPaste={pasteFiles}
        />
      </div>
      <div class="composer-bar">
        <Pickers />
        <AttachButton />
        {activity.value && canSend() && (
          <IconButton key="queue" icon="send" label="Send at the next step" onClick={send} />
        )}
        {activity.value ? (
          <IconButton key="stop" icon="stop-circle" label="Stop" onClick={() => runCommand("stop")} />
        ) : (
          <IconButton key="send" icon="send" label="Send" disabled={!canSend()} onClick={send} />
        )}
      </div>
    </div>
  );
}
