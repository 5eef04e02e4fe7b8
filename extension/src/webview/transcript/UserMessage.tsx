import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { request } from "../bridge";
import { CopyButton, Icon, IconButton } from "../controls";
import type { UserItem } from "../state";
import { following } from "../state";
import { fork, rewind } from "../undo/actions";
import { useAnswer } from "../useAnswer";

function SentImage({ image }: { image: string }): JSX.Element {
  const { value, error } = useAnswer(() => request("image/get", { image }), [image]);
  const [isLarge, setLarge] = useState(false);
  const toggle = (): void => {
    if (!isLarge) following.value = false;
    setLarge(!isLarge);
  };
  if (!value) return <span class="thumbnail">{error && <Icon name="warning" label={error} />}</span>;
  return (
    <button
      type="button"
      class="thumbnail"
      title={isLarge ? "Shrink" : "Enlarge"}
      aria-expanded={isLarge}
      onClick={toggle}
    >
      <img src={value} alt="Attachment" />
    </button>
  );
}

export function UserMessage({ item }: { item: UserItem }): JSX.Element {
  return (
    <article class="user" aria-label="You">
      {item.images.length > 0 && (
        <div class="attachments">
          {item.images.map((image) => (
            <SentImage image={image} />
          ))}
        </div>
      )}
      {item.text && <p class="verbatim">{item.text}</p>}
      <div class="item-actions">
        <IconButton icon="edit" label="Edit message" onClick={() => rewind(item.id, item)} />
        <IconButton
          icon="history"
          label="Rewind: delete this message and those after it"
          onClick={() => rewind(item.id)}
        />
        <IconButton icon="repo-forked" label="Fork before this message" onClick={() => fork(item.id)} />
        <CopyButton text={item.text} label="Copy message" />
      </div>
    </article>
  );
}
