import { expect, test } from "vitest";
import { ResponseError } from "vscode-jsonrpc/node";
import { Conversation } from "../../src/chat/conversation";
import { ChatDrafts } from "../../src/chat/drafts";
import { ChatAnswers } from "../../src/chat/shown";
import type { Snapshot } from "../../src/generated/protocol";
import type { HostRequest } from "../../src/host/process";
import type { ToPanel } from "../../src/panelProtocol";
import { memory } from "../kit/memory";
import { gate } from "../kit/model";
import { snapshotOf, user } from "../kit/panel";
import { seeded } from "../kit/random";

/** A host that stores drafts. It begins with the sent chats `a` and `b`. */
class DraftStore {
  readonly chats = new Map(["a", "b"].map((id) => [id, snapshotOf(id, { items: [user("1", "Hello")] })]));
  openedLast = "";
  saves = 0;
  isRefusing = false;

  readonly request = (async (method: string, params: { id?: string | null; conversation?: string; text: string }) => {
    await new Promise(setImmediate);
    const id = params.id ?? params.conversation ?? `new ${this.chats.size}`;
    if (params.id === null) this.chats.set(id, snapshotOf(id));
    const chat = this.chats.get(id);
    if (!chat) throw new ResponseError(1, "No such conversation.");
    if (method === "conversation/open") this.openedLast = id;
    else if (this.isRefusing) throw new ResponseError(1, "The disk is full.");
    else {
      chat.draft = params.text;
      this.saves++;
    }
    return { ...chat };
  }) as unknown as HostRequest;
}

function openWindow(host: DraftStore, state = memory()): { chat: Conversation; drafts: ChatDrafts; shown(): Snapshot } {
  let shown = snapshotOf("");
  const publish = (message: ToPanel): void => {
    if (message.type === "snapshot") shown = message.snapshot;
  };
  const drafts = new ChatDrafts(host.request, state, () => {});
  const chat = new Conversation({ request: host.request, drafts, publish, remember() {}, log() {} }, "a");
  return { chat, drafts, shown: () => shown };
}

test("a burst of typing is saved once, and a switch does not wait for the pause", async () => {
  const host = new DraftStore();
  const { chat, drafts } = openWindow(host);
  for (const text of ["o", "on", "one"]) drafts.set("a", text);
  await expect.poll(() => host.chats.get("a")?.draft).toBe("one");
  expect(host.saves).toBe(1);
  drafts.set("a", "two");
  await chat.switchTo("b");
  expect(host.chats.get("a")?.draft).toBe("two");
});

test("a draft that the host refused is shown and saved when its chat comes back", async () => {
  const host = new DraftStore();
  const { chat, drafts, shown } = openWindow(host);
  host.isRefusing = true;
  drafts.set("a", "mine");
  await chat.switchTo("b");
  host.isRefusing = false;
  await chat.switchTo("a");
  expect(shown().draft).toBe("mine");
  await expect.poll(() => host.chats.get("a")?.draft).toBe("mine");
});

test("a new chat is the unsent one that has a draft, also after a reload, until that is sent or emptied", async () => {
  const [host, state] = [new DraftStore(), memory()];
  const before = openWindow(host, state);
  await before.chat.switchTo(null);
  const unsent = before.shown().conversation;
  before.drafts.set(unsent, "half");
  await before.chat.switchTo("a");

  const { chat, drafts, shown } = openWindow(host, state);
  const begin = (): Promise<string> => chat.switchTo(null).then(() => shown().conversation);
  expect(await begin()).toBe(unsent);
  expect(shown().draft).toBe("half");
  host.chats.get(unsent)?.items.push(user("1", "sent"));
  const second = await begin();
  expect(second).not.toBe(unsent);
  drafts.set(second, "", true);
  expect(await begin()).toBe(second);
  drafts.set(second, " ");
  expect(await begin()).not.toBe(second);
});

test("the draft of version 0.1.0 moves into one chat", async () => {
  const [host, state] = [new DraftStore(), memory({ draft: "old" })];
  const { chat, shown } = openWindow(host, state);
  await chat.refresh();
  await chat.refresh();
  expect([shown().draft, host.chats.get("a")?.draft]).toEqual(["old", "old"]);
  const later = openWindow(host, state);
  await later.chat.switchTo("b");
  expect(later.shown().draft).toBe("");
});

test("after a chat is opened unseen, the one on show is again the last opened", async () => {
  const host = new DraftStore();
  const { chat, shown } = openWindow(host);
  expect(await chat.openUnseen("b")).toMatchObject({ conversation: "b" });
  expect([host.openedLast, shown().conversation]).toEqual(["a", "a"]);
});

test("an answer for a chat that is no longer on show is not announced", async () => {
  let shown = "a";
  const announced: string[] = [];
  const answers = new ChatAnswers<string>({ is: (id) => id === shown }, (answer) => announced.push(answer));
  const slow = gate();
  const late = answers.ask("a", () => slow.opened.then(() => "bypass"));
  shown = "b";
  const current = answers.ask("b", async () => "ask");
  slow.open();
  expect(await Promise.all([late, current])).toEqual(["bypass", "ask"]);
  expect(announced).toEqual(["ask"]);
});

test("typing and switching in any order leave each chat its own last text", async () => {
  const run = async (seed: number): Promise<void> => {
    const random = seeded(seed);
    const host = new DraftStore();
    const { chat, drafts, shown } = openWindow(host);
    const typed: Record<string, string> = { a: "", b: "" };
    for (let step = 0; step < 40; step++) {
      const id = random(2) ? "a" : "b";
      const action = random(4);
      if (action < 2) {
        typed[id] = `${id} ${step}`;
        drafts.set(id, `${id} ${step}`);
      } else if (action === 2) void chat.switchTo(id);
      else {
        await chat.switchTo(id);
        expect(shown().draft, `seed ${seed}`).toBe(typed[id]);
      }
    }
    await drafts.flush();
    for (const [id, { draft }] of host.chats) expect(draft, `seed ${seed}`).toBe(typed[id]);
  };
  await Promise.all(Array.from({ length: 50 }, (_, seed) => run(seed)));
});
