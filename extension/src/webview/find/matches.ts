// Find searches the items themselves, since most of a long conversation is folded or not in the page.

import { computed, signal } from "@preact/signals";
import type { Item } from "../../generated/protocol";
import { items, showThinking } from "../state";

export interface Match {
  item: string;
  /** The item's place in the conversation. */
  position: number;
  /** Which of the item's matches this is. */
  nth: number;
}

/** Past this the count reads "1000+", and the oldest matches are left out. */
export const MAX_MATCHES = 1000;

/** Null while Find is closed. */
export const query = signal<string | null>(null);
/** Counted from the newest match, which is the one nearest to what the user was reading. */
export const cursor = signal(0);

export const pattern = computed(() =>
  query.value ? new RegExp(query.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : null,
);

function textOf(item: Item): string {
  switch (item.kind) {
    case "reasoning":
      return showThinking.value ? item.text : "";
    case "tool":
      return `${item.subject}\n${item.output}\n${item.prose ?? ""}`;
    case "compaction":
      return item.summary;
    default:
      return "text" in item ? item.text : "";
  }
}

/** Newest first. Items are peeked at, so that a streamed word does not start a search of everything. */
export const matches = computed(() => {
  const found: Match[] = [];
  const sought = pattern.value;
  if (!sought) return found;
  for (let position = items.value.length - 1; position >= 0 && found.length < MAX_MATCHES; position--) {
    const item = items.value[position]?.peek();
    let count = (item && textOf(item).match(sought)?.length) ?? 0;
    while (item && count > 0 && found.length < MAX_MATCHES) found.push({ item: item.id, position, nth: --count });
  }
  return found;
});

export const currentMatch = computed((): Match | undefined => matches.value[cursor.value]);
