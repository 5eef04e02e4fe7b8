import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { post } from "../bridge";
import { IconButton, isSubmitKey } from "../controls";
import { activity, draft, focusRequests, following, isAvailable, items } from "../state";
import { Chips } from "./Chips";

function canSend(): boolean {
  return isAvailable.value && !activity.value && draft.value.trim() !== "";
}

function send(): void {
  if (!canSend()) return;
  post({ type: "send", text: draft.value });
  draft.value = "";
  following.value = true;
}

function onKeyDown(event: KeyboardEvent): void {
  if (!isSubmitKey(event)) return;
  event.preventDefault();
  send();
}

export function Composer(): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => focusRequests.subscribe((count) => count > 0 && box.current?.focus()), []);
  return (
    <div class="composer">
      {/* A hidden copy of the text gives the box its height. */}
      <div class="message-box" data-text={draft.value}>
        <textarea
          ref={box}
          rows={1}
          aria-label="Message"
          placeholder={items.value.length > 0 ? "Reply, or describe the next task" : "Describe a task"}
          value={draft.value}
          onInput={(event) => {
            draft.value = event.currentTarget.value;
          }}
          onKeyDown={onKeyDown}
        />
      </div>
      <div class="composer-bar">
        <Chips />
        {activity.value ? (
          <IconButton key="stop" icon="stop-circle" label="Stop" onClick={() => post({ type: "stop" })} />
        ) : (
          <IconButton key="send" icon="send" label="Send" disabled={!canSend()} onClick={send} />
        )}
      </div>
    </div>
  );
}
