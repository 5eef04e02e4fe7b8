import type { Approval, Event } from "../generated/protocol";

export interface Waiting {
  conversation: string;
  approval: Approval;
}

/** Which of the host's conversations are running, and which wait for the user, whether they are shown or not. */
export class Overview {
  private readonly running = new Set<string>();
  /** By conversation and item. */
  private readonly cards = new Map<string, Waiting>();

  constructor(private readonly onChange: () => void) {}

  get waiting(): Waiting[] {
    return [...this.cards.values()];
  }

  stateOf(conversation: string): "waiting" | "running" | "idle" {
    if (this.waiting.some((each) => each.conversation === conversation)) return "waiting";
    return this.running.has(conversation) ? "running" : "idle";
  }

  receive(event: Event): void {
    if (this.apply(event)) this.onChange();
  }

  /** For a new host, which has nothing running. */
  clear(): void {
    this.running.clear();
    this.cards.clear();
    this.onChange();
  }

  /** Returns whether anything changed. */
  private apply(event: Event): boolean {
    const { conversation } = event;
    switch (event.type) {
      case "status": {
        if (event.status.activity) return !this.running.has(conversation) && !!this.running.add(conversation);
        for (const [key, card] of this.cards) if (card.conversation === conversation) this.cards.delete(key);
        return this.running.delete(conversation);
      }
      case "item": {
        const key = `${conversation}/${event.item.id}`;
        if (event.item.kind !== "tool" || !event.item.approval) return this.cards.delete(key);
        this.cards.set(key, { conversation, approval: event.item.approval });
        return true;
      }
      case "remove":
        return this.cards.delete(`${conversation}/${event.id}`);
      case "delta":
        return false;
    }
  }
}
