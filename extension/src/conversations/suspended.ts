import { setTimeout as sleep } from "node:timers/promises";
import type * as vscode from "vscode";
import type { Event, Snapshot } from "../generated/protocol";

const KEY = "askedConversations";
const ATTEMPTS = 12;
const RETRY_MS = 500;

/** Brings back the cards that were waiting when the window closed. The host resumes a task when it is opened. */
export class SuspendedTasks {
  constructor(
    private readonly open: (id: string) => Promise<Snapshot>,
    private readonly memory: vscode.Memento,
  ) {}

  receive({ conversation, ...event }: Event): void {
    if (event.type !== "item") return;
    if (event.item.kind === "tool" && event.item.approval) this.mark(conversation, true);
    if (event.item.kind === "taskEnd") this.mark(conversation, false);
  }

  async resume(): Promise<void> {
    await Promise.all(this.marked().map((id) => this.reopen(id)));
  }

  /** After a reload, the last window's host may hold the conversation for a moment longer. */
  private async reopen(id: string): Promise<void> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const snapshot = await this.open(id).catch(() => undefined);
      if (snapshot?.status.activity) return;
      if (!snapshot || snapshot.items.at(-1)?.kind === "taskEnd") break;
      await sleep(RETRY_MS);
    }
    this.mark(id, false);
  }

  private marked(): string[] {
    return this.memory.get(KEY, []);
  }

  private mark(id: string, isMarked: boolean): void {
    const others = this.marked().filter((each) => each !== id);
    void this.memory.update(KEY, isMarked ? [...others, id] : others);
  }
}
