import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Item } from "../../generated/protocol";
import { request } from "../bridge";
import { Icon } from "../controls";
import { following } from "../state";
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

export function UserMessage({ item }: { item: Extract<Item, { kind: "user" }> }): JSX.Element {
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
    </article>
  );
}
