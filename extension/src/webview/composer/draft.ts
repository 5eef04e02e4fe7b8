// The message that is being written. The host keeps each chat's text, and the page keeps its images.

import { signal } from "@preact/signals";
import { messageOf } from "../../format";
import { type Attachment, MAX_IMAGES } from "../../generated/protocol";
import type { Message, ReturnedMessage } from "../../panelProtocol";
import { conversationId, post, request } from "../bridge";

/** The host has the real limit. This one only keeps a dropped video out of the page's memory. */
const MAX_READ_BYTES = 32 << 20;

export const draft = signal("");
export const attachments = signal<Attachment[]>([]);
/** Why each of the last files was not attached, or the last message not sent. */
export const refusals = signal<string[]>([]);
/** How many files are still being read or checked. A message waits for them. */
export const attaching = signal(0);

/** What goes into the box of a chat that is not on show, once it is. */
const setAside = new Map<string | null, ReturnedMessage[]>();

export function setDraft(text: string): void {
  draft.value = text;
  post({ type: "draft", text, hasImages: attachments.value.length > 0 });
}

export function setAttachments(images: Attachment[]): void {
  attachments.value = images;
  setDraft(draft.value);
}

/** Work that ends after a switch names the chat that it began in. */
export function addToDraft(message: ReturnedMessage, conversation = conversationId.value): void {
  if (conversation !== conversationId.value) {
    setAside.set(conversation, [...(setAside.get(conversation) ?? []), message]);
    return;
  }
  attachments.value = [...attachments.value, ...message.images];
  setDraft([draft.value, message.text].filter(Boolean).join("\n\n"));
  if (message.refusal) refusals.value = [...refusals.value, message.refusal];
}

/**
 * Fills the box for the chat that has just come on show. With `left` null, the box belonged to no chat or to one that
 * is gone, so its content is kept.
 */
export function switchDraft(left: string | null, saved: string): void {
  const held = { text: left === null ? draft.value : "", images: attachments.value };
  draft.value = saved;
  attachments.value = [];
  refusals.value = [];
  if (held.text || held.images.length > 0) addToDraft(held, left ?? conversationId.value);
  for (const message of setAside.get(conversationId.value) ?? []) addToDraft(message);
  setAside.delete(conversationId.value);
}

export function takeDraft(): Message {
  const message = { text: draft.value, images: attachments.value };
  attachments.value = [];
  refusals.value = [];
  setDraft("");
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
  const conversation = conversationId.value ?? undefined;
  refusals.value = [];
  attaching.value += files.length;
  for (const file of files) {
    try {
      if (file.size > MAX_READ_BYTES) throw new Error(`${file.name} cannot be attached. It is far too large.`);
      const image = { name: file.name, base64: await base64Of(file) };
      await request("image/check", image);
      if (attachments.value.length >= MAX_IMAGES)
        throw new Error(`${file.name} cannot be attached. A message takes at most ${MAX_IMAGES} images.`);
      addToDraft({ text: "", images: [image] }, conversation);
    } catch (error) {
      addToDraft({ text: "", images: [], refusal: messageOf(error) }, conversation);
    }
    attaching.value--;
  }
}
