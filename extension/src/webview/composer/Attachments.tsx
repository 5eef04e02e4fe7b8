import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { conversationId, post, request } from "../bridge";
import { Icon, IconButton, Remark } from "../controls";
import { endpoint, environment, focusComposer, isAvailable } from "../state";
import { useAnswer } from "../useAnswer";
import { attach, attachments, refusals, setAttachments } from "./draft";

/** Files dropped anywhere on the page are attached. Unless the drag is claimed, VS Code opens them instead. */
export function acceptDroppedFiles(): void {
  for (const type of ["dragenter", "dragover", "drop"] as const) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      if (type === "drop") void attach([...event.dataTransfer.files]);
    });
  }
}

/** Office programs copy a picture of the text along with the text, and there the text is what is meant. */
export function pasteFiles(event: ClipboardEvent): void {
  const data = event.clipboardData;
  if (!data?.files.length || (data.types.includes("text/html") && data.types.includes("text/plain"))) return;
  event.preventDefault();
  void attach([...data.files]);
}

export function AttachButton(): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  const onChosen = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    void attach([...(input.files ?? [])]);
    // Otherwise choosing the same file again would be no change.
    input.value = "";
    focusComposer();
  };
  return (
    <>
      <input ref={picker} type="file" accept="image/*" multiple hidden onChange={onChosen} />
      <IconButton
        icon="attach"
        label="Attach images"
        disabled={!isAvailable.value}
        onClick={() => picker.current?.click()}
      />
    </>
  );
}

function Warning({ text }: { text: string }): JSX.Element {
  return <Remark icon="warning" role="alert" text={text} />;
}

function SightWarning(): JSX.Element | null {
  const { provider, origin, model } = endpoint.value ?? {};
  const { value, isStale } = useAnswer(() => request("models/describe", {}), [conversationId.value, origin, model]);
  if (provider === "mock") return <Warning text="The offline planner cannot see images." />;
  return !isStale && value?.supportsImages === false ? (
    <Warning text={`${model} cannot see images. Choose a model that can.`} />
  ) : null;
}

/** What goes with the message besides its text. */
export function Attachments(): JSX.Element | null {
  const { selection } = environment.value;
  const images = attachments.value;
  if (!selection && images.length === 0 && refusals.value.length === 0) return null;
  const remove = (index: number): void => {
    setAttachments(images.toSpliced(index, 1));
    refusals.value = [];
    focusComposer();
  };
  return (
    <div class="attachments">
      {selection && (
        <span class="selection" title="The selected lines go with the message">
          <Icon name="list-selection" />
          <span class="truncate">{selection}</span>
          <IconButton icon="close" label="Leave out the selection" onClick={() => post({ type: "dropSelection" })} />
        </span>
      )}
      {images.map(({ name, base64 }, index) => (
        <span class="thumbnail" title={name}>
          {/* The browser goes by the bytes, which the host has found to be an image. */}
          <img src={`data:image/png;base64,${base64}`} alt={name} />
          <IconButton icon="close" label={`Remove ${name}`} onClick={() => remove(index)} />
        </span>
      ))}
      {refusals.value.map((text) => (
        <Warning text={text} />
      ))}
      {images.length > 0 && <SightWarning />}
    </div>
  );
}
