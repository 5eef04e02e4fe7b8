import { expect, test } from "vitest";
import { ResponseError } from "vscode-jsonrpc/node";
import { Conversation } from "../../src/chat/conversation";
import { ChatDrafts } from "../../src/chat/drafts";
import type { Event, Snapshot } from "../../src/generated/protocol";
import type { HostRequest } from "../../src/host/process";
import type { ToPanel } from "../../src/panelProtocol";
import { memory } from "../kit/memory";
import { answer, snapshotOf } from "../kit/panel";
import { seeded } from "../kit/random";

/** A host whose one answer grows, and a panel that shows what it is given. */
class Relay {
  text = "";
  seq = 0;
  shown = "";
  remembered = "";
  readonly published: ToPanel[] = [];
  readonly conversation: Conversation;

  constructor(id: string) {
    const request = async (_: string, params: { id: string | null }): Promise<Snapshot> => {
      if (params.id === "lost") throw new ResponseError(1, "No such conversation.");
      if (params.id === "fatal") throw new Error("The host ended.");
      const snapshot = snapshotOf(params.id ?? "new", { seq: this.seq, items: [answer("a", this.text)] });
      await new Promise(setImmediate);
      return snapshot;
    };
    const remember = (id: string): void => {
      this.remembered = id;
    };
    const publish = (message: ToPanel): void => this.show(message);
    const drafts = new ChatDrafts(request as HostRequest, memory(), () => {});
    this.conversation = new Conversation({ request: request as HostRequest, drafts, publish, remember, log() {} }, id);
  }

  grow(text: string): Event {
    this.text += text;
    return { conversation: "c", seq: ++this.seq, type: "delta", id: "a", text };
  }

  private show(message: ToPanel): void {
    this.published.push(message);
    const textOf = (each: object): unknown => ("text" in each ? each.text : "");
    if (message.type === "snapshot") this.shown = message.snapshot.items.map(textOf).join("");
    if (message.type === "events") this.shown += message.events.map(textOf).join("");
  }
}

test("a burst of deltas reaches the panel as one event", async () => {
  const relay = new Relay("c");
  await relay.conversation.refresh();
  for (const word of ["one ", "two ", "three"]) relay.conversation.receive(relay.grow(word));
  relay.conversation.receive({ conversation: "another", seq: 4, type: "delta", id: "a", text: "!" });
  await expect.poll(() => relay.shown).toBe("one two three");
  expect(relay.published.slice(1)).toMatchObject([{ type: "events", events: [{ seq: 3 }] }]);
});

test("a conversation that is gone gives way to a new one", async () => {
  const relay = new Relay("lost");
  await relay.conversation.refresh();
  expect(relay.remembered).toBe("new");
  expect(relay.published).toMatchObject([{ replaces: "lost" }]);
});

test("a conversation is not given up because the host died while opening it", async () => {
  const relay = new Relay("fatal");
  await expect(relay.conversation.refresh()).rejects.toThrow("The host ended.");
  expect(await relay.conversation.currentId()).toBe("fatal");
});

test("lost and repeated events, and reloads at any moment, leave the panel equal to the host", async () => {
  const run = async (seed: number): Promise<void> => {
    const random = seeded(seed);
    const relay = new Relay("c");
    void relay.conversation.refresh();
    for (let step = 0; step < 60; step++) {
      const event = relay.grow(`${step} `);
      for (let copies = [0, 2][random(12)] ?? 1; copies > 0; copies--) relay.conversation.receive(event);
      if (random(10) === 0) void relay.conversation.refresh();
      if (random(3) === 0) await new Promise(setImmediate);
    }
    relay.conversation.receive(relay.grow("end"));
    await expect.poll(() => relay.shown, { message: `seed ${seed}` }).toBe(relay.text);
  };
  await Promise.all(Array.from({ length: 100 }, (_, seed) => run(seed)));
});
