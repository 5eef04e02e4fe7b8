import type { Message } from "../../panelProtocol";
import { post, request } from "../bridge";
import { askToUndo, type UserItem } from "../state";

export function revert(item: string, absolutePath: string | null = null): void {
  askToUndo({ kind: "item", item, absolutePath, hunk: null });
}

export function rewind(item: string, editing?: UserItem): void {
  askToUndo({ kind: "rewind", item, files: true, conversation: true }, editing);
}

export function fork(item: string): void {
  post({ type: "fork", item });
}

/** A sent message as it was in the composer. */
export async function asDraft({ text, images }: UserItem): Promise<Message> {
  const urls = await Promise.all(images.map((image) => request("image/get", { image })));
  return { text, images: urls.map((url, index) => ({ name: `Image ${index + 1}`, base64: url.split(",")[1] ?? "" })) };
}
