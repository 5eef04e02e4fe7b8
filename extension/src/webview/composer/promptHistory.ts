import { conversationId } from "../bridge";
import { isComposing } from "../keys";
import { items } from "../state";
import { draft } from "./draft";

/** What was sent from this page, in any conversation. It is never stored. */
const sent: string[] = [];
/** The prompt that is being shown, and the draft that it hides. */
let recalled: { index: number; text: string; hidden: string } | undefined;
// The hidden draft must not come back in another chat.
conversationId.subscribe(() => {
  recalled = undefined;
});

export function rememberPrompt(text: string): void {
  sent.push(text);
  recalled = undefined;
}

function newestFirst(): string[] {
  const shown = items.value.map((item) => item.peek()).flatMap((item) => (item.kind === "user" ? item.text : []));
  return [...new Set([...sent, ...shown].reverse())].filter(Boolean);
}

/** Up at the start of the box steps back through earlier prompts, and Down returns. Says whether it did either. */
export function recallPrompt(event: KeyboardEvent, box: HTMLTextAreaElement): boolean {
  const step = event.key === "ArrowUp" ? 1 : event.key === "ArrowDown" ? -1 : 0;
  if (!step || isComposing(event) || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return false;
  if (recalled?.text !== box.value) recalled = undefined;
  // Anywhere else the arrows move the caret. A recalled prompt has it at the end.
  if (box.selectionEnd !== 0 && !(recalled && box.selectionStart === box.value.length)) return false;

  const { index: from, hidden } = recalled ?? { index: -1, hidden: box.value };
  const index = from + step;
  const text = index === -1 ? hidden : newestFirst()[index];
  if (text === undefined) return false;
  recalled = index === -1 ? undefined : { index, text, hidden };
  // The stored draft stays the hidden one, until the recalled prompt is edited.
  draft.value = text;
  return true;
}
