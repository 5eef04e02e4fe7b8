// The panel's copy of the host's state. Each item is its own signal, so a change redraws only that item.

import { batch, computed, type Signal, signal } from "@preact/signals";
import type { Event, Item, Snapshot, Status, UndoTarget } from "../generated/protocol";
import { type DialogName, NO_ENVIRONMENT, type ToPanel } from "../panelProtocol";
import { conversationId, settle } from "./bridge";
import { addToDraft, draft, switchDraft } from "./composer/draft";

export type UserItem = Extract<Item, { kind: "user" }>;

export const environment = signal(NO_ENVIRONMENT);
export const items = signal<Signal<Item>[]>([]);
export const status = signal<Status | null>(null);
/** Whether the transcript keeps its end in view. */
export const following = signal(true);
/** Rises each time that the composer should take the focus. */
export const focusRequests = signal(0);

export const isAvailable = computed(() => environment.value.host.kind === "ready" && environment.value.hasFolder);
export const activity = computed(() => (isAvailable.value ? (status.value?.activity ?? null) : null));
/** How many calls at the end wait behind a card. They are only counted, so that the card stays in view. */
export const heldCalls = computed(() => {
  if (activity.value?.phase !== "approval") return 0;
  const isHeld = ({ value }: Signal<Item>): boolean => value.kind === "tool" && value.status === "pending";
  return items.value.length - 1 - items.value.findLastIndex((item) => !isHeld(item));
});
export const showThinking = computed(() => environment.value.settings.showThinking?.value !== false);
export const endpoint = computed(() => (isAvailable.value ? (status.value?.endpoint ?? null) : null));
export const contextShare = computed(() => {
  const meter = status.value?.context;
  return meter ? meter.used / meter.window : 0;
});

export const isCrowded = computed(() => contextShare.value > 0.75);
export const permissions = computed(() => environment.value.permissions);

/** What the undo dialog previews, and the message to edit once it is applied. */
export const undoRequest = signal<{ target: UndoTarget; editing?: UserItem } | null>(null);

export const dialog = {
  name: signal<DialogName | null>(null),
  show(name: DialogName): void {
    dialog.name.value = name;
  },
  close(): void {
    dialog.name.value = null;
  },
};

const itemsById = new Map<string, Signal<Item>>();

export function focusComposer(): void {
  focusRequests.value++;
}

/** Opens the preview. With `editing`, that message returns to the composer afterwards. */
export function askToUndo(target: UndoTarget, editing?: UserItem): void {
  undoRequest.value = { target, editing };
  dialog.show("undo");
}

export function receive(message: ToPanel): void {
  batch(() => {
    switch (message.type) {
      case "environment":
        environment.value = message.environment;
        break;
      case "snapshot":
        load(message.snapshot, message.replaces);
        break;
      case "events":
        for (const event of message.events) apply(event);
        break;
      case "focus":
        focusComposer();
        break;
      case "show":
        dialog.show(message.dialog);
        break;
      case "undo":
        askToUndo(message.target);
        break;
      case "draft":
        if (message.conversation === conversationId.value) draft.value = message.text;
        break;
      case "addToDraft":
        addToDraft(message, message.conversation);
        break;
      case "reply":
        settle(message);
        break;
    }
  });
}

function track(item: Item): Signal<Item> {
  const tracked = signal(item);
  itemsById.set(item.id, tracked);
  return tracked;
}

function load(snapshot: Snapshot, replaces: string | undefined): void {
  const left = conversationId.value;
  conversationId.value = snapshot.conversation;
  // A fresh snapshot of the same chat leaves the box alone, as the user may be typing.
  if (snapshot.conversation !== left) {
    switchDraft(left === replaces ? null : left, snapshot.draft);
    following.value = true;
    // Item ids repeat across conversations, so an open preview would now name another step.
    if (left !== null && dialog.name.value === "undo") dialog.close();
  }
  status.value = snapshot.status;
  itemsById.clear();
  items.value = snapshot.items.map(track);
}

function withDelta(item: Item, text: string): Item {
  if (item.kind === "tool") return { ...item, output: item.output + text };
  return item.kind === "answer" || item.kind === "reasoning" ? { ...item, text: item.text + text } : item;
}

function apply(event: Event): void {
  if (event.type === "status") {
    status.value = event.status;
    return;
  }
  const known = itemsById.get(event.type === "item" ? event.item.id : event.id);
  if (event.type === "item") {
    if (known) known.value = event.item;
    else items.value = [...items.value, track(event.item)];
  } else if (event.type === "delta") {
    if (known) known.value = withDelta(known.value, event.text);
  } else {
    itemsById.delete(event.id);
    items.value = items.value.filter((each) => each !== known);
  }
}
