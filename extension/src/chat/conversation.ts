import { messageOf } from "../format";
import type { Event, HostRequests, Snapshot } from "../generated/protocol";
import { isRefusal } from "../host/failures";
import type { HostRequest } from "../host/process";
import type { ToPanel } from "../panelProtocol";

export interface ConversationPeer {
  request: HostRequest;
  /** Gives the panel a snapshot or a batch of events. */
  publish(message: ToPanel): void;
  /** Stores the id to come back to after a reload. */
  remember(id: string): void;
  log(line: string): void;
}

/** Long enough to merge a burst of tokens, and short enough to look continuous. */
const BATCH_MS = 30;

/** Follows the window's current conversation, and hands the panel a gapless stream of it. */
export class Conversation {
  private seq = 0;
  /** Snapshots are fetched one at a time, so the last one asked for is the one shown. */
  private opening: Promise<unknown> = Promise.resolve();
  /** Events that arrived while a snapshot was on its way. */
  private held: Event[] | undefined;
  private batch: Event[] = [];

  constructor(
    private readonly peer: ConversationPeer,
    private id: string | undefined,
  ) {}

  /** Publishes a fresh snapshot. A conversation that can no longer be opened gives way to a new one. */
  refresh(): Promise<void> {
    return this.open(async () => {
      if (this.id === undefined) return this.fetch(null);
      return this.fetch(this.id).catch((error) => {
        if (!isRefusal(error)) throw error;
        this.peer.log(`The last conversation could not be opened: ${messageOf(error)}`);
        return this.fetch(null);
      });
    });
  }

  /** Null begins a new conversation. A task in the last one goes on. */
  switchTo(id: string | null): Promise<void> {
    return this.open(() => this.fetch(id));
  }

  async currentId(): Promise<string> {
    await this.opening;
    if (this.id !== undefined) return this.id;
    await this.refresh();
    return this.currentId();
  }

  /** Asks the host about the current conversation. */
  async request<M extends keyof HostRequests>(
    method: M,
    params: Omit<HostRequests[M]["params"], "conversation">,
  ): Promise<HostRequests[M]["result"]> {
    return this.peer.request(method, { ...params, conversation: await this.currentId() } as HostRequests[M]["params"]);
  }

  receive(event: Event): void {
    if (this.held) {
      this.held.push(event);
    } else if (event.conversation === this.id && event.seq > this.seq) {
      if (event.seq === this.seq + 1) this.accept(event);
      else this.refresh().catch((error) => this.peer.log(`Missed events were not recovered: ${messageOf(error)}`));
    }
  }

  private fetch(id: string | null): Promise<Snapshot> {
    return this.peer.request("conversation/open", { id });
  }

  private open(fetch: () => Promise<Snapshot>): Promise<void> {
    this.held ??= [];
    const opened = this.opening.then(async () => {
      this.held ??= [];
      try {
        this.adopt(await fetch());
      } finally {
        // After a failed switch, these still belong to the conversation that stays.
        const held = this.held;
        this.held = undefined;
        for (const event of held) this.receive(event);
      }
    });
    this.opening = opened.catch(() => {});
    return opened;
  }

  private adopt(snapshot: Snapshot): void {
    this.id = snapshot.conversation;
    this.seq = snapshot.seq;
    this.batch = [];
    this.peer.remember(this.id);
    this.peer.publish({ type: "snapshot", snapshot });
  }

  private accept(event: Event): void {
    this.seq = event.seq;
    const last = this.batch.at(-1);
    if (!last) setTimeout(() => this.flush(), BATCH_MS);
    if (event.type === "delta" && last?.type === "delta" && last.id === event.id) {
      this.batch[this.batch.length - 1] = { ...event, text: last.text + event.text };
    } else {
      this.batch.push(event);
    }
  }

  private flush(): void {
    if (this.batch.length > 0) this.peer.publish({ type: "events", events: this.batch.splice(0) });
  }
}
