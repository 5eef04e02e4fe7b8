// The message that is being written. The extension keeps its text, for the other page and for the next reload.

import { signal } from "@preact/signals";
import { messageOf } from "../../format";
import { type Attachment, MAX_IMAGES } from "../../generated/protocol";
import type { Message } from "../../panelProtocol";
import { post, request } from "../bridge";

/** The host has the real limit. This one only keeps a dropped video out of the page's memory. */
const MAX_READ_BYTES = 32 << 20;

export const draft = signal("");
export const attachments = signal<Attachment[]>([]);
/** Why each of the last files was not attached, or the last message not sent. */
export const refusals = signal<string[]>([]);
/** How many files are still being read or checked. A message waits for them. */
export const attaching = signal(0);

export function setDraft(text: string): void {
  draft.value = text;
  post({ type: "draft", text });
}

/** The saved text can arrive after the user has begun to type. */
export function restoreDraft(text: string): void {
  if (draft.value === "") draft.value = text;
  else if (text !== "") setDraft(`${text}\n\n${draft.value}`);
}

export function addToDraft({ text, images, refusal }: Message & { refusal?: string }): void {
  setDraft([draft.value, text].filter(Boolean).join("\n\n"));
  attachments.value = [...attachments.value, ...images];
  if (refusal) refusals.value = [refusal];
}

export function takeDraft(): Message {
  const message = { text: draft.value, images: attachments.value };
  setDraft("");
  attachments.value = [];
  refusals.value = [];
  return message;
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. ${reader.error?.message}`));
    reader.readAsDataURL(file);
  });
}

export async function attach(files: File[]): Promise<void> {
  refusals.value = [];
  attaching.value += files.length;
  for (const file of files) {
    try {
      if (file.size > MAX_READ_BYTES) throw new Error(`${file.name} cannot be attached. It is far too large.`);
      const image = { name: file.name, base64: await base64Of(file) };
      await request("image/check", image);
      if (attachments.value.length >= MAX_IMAGES)
        throw new Error(`${file.name} cannot be attached. A message takes at most ${MAX_IMAGES} images.`);
      attachments.value = [...attachments.value, image];
    } catch (error) {
      refusals.value = [...refusals.value, messageOf(error)];
    }
    attaching.value--;
  }
}
