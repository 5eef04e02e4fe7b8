import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { plural } from "../../format";
import type { QueuedMessage } from "../../generated/protocol";
import { conversationId, post } from "../bridge";
import { addToDraft } from "../composer/draft";
import { Icon, IconButton } from "../controls";
import { isComposing, isSubmitKey } from "../keys";
import { focusComposer } from "../state";

/** A message that waits for the task's next step. */
export function Queued({ message: { id, text, images } }: { message: QueuedMessage }): JSX.Element {
  const [isEditing, setEditing] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  const unsaved = useRef<string | null>(null);
  useLayoutEffect(() => box.current?.focus(), [isEditing]);
  // The step can come in the middle of an edit, and what was typed must not go with the row.
  useLayoutEffect(() => {
    const conversation = conversationId.value;
    return () => void (unsaved.current && addToDraft({ text: unsaved.current, images: [] }, conversation));
  }, []);

  const finish = (edited: string | null | undefined): void => {
    if (edited !== undefined) post({ type: "editQueued", id, text: edited });
    unsaved.current = null;
    setEditing(false);
    focusComposer();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape" && !isComposing(event)) finish(undefined);
    if (!isSubmitKey(event)) return;
    event.preventDefault();
    finish(box.current?.value);
  };

  return (
    <div class="activity queued">
      <Icon name="watch" label="Queued" />
      {isEditing ? (
        <textarea
          ref={box}
          aria-label="Queued text"
          defaultValue={text}
          onInput={(event) => {
            unsaved.current = event.currentTarget.value;
          }}
          onKeyDown={onKeyDown}
        />
      ) : (
        <span class="truncate" title={text}>
          {[images > 0 && plural(images, "image"), text].filter(Boolean).join(" · ")}
        </span>
      )}
      {isEditing ? (
        <IconButton icon="check" label="Save the queued text" onClick={() => finish(box.current?.value)} />
      ) : (
        <IconButton icon="edit" label="Edit the queued text" onClick={() => setEditing(true)} />
      )}
      <IconButton icon="close" label="Remove from the queue" onClick={() => finish(null)} />
    </div>
  );
}
