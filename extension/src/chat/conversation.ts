import { messageOf } from "../format";
import type { EndpointInfo, Event, HostRequests, Snapshot } from "../generated/protocol";
import { isRefusal } from "../host/failures";
import type { HostRequest } from "../host/process";
import type { ToPanel } from "../panelProtocol";
import type { ChatDrafts } from "./drafts";

export interface ConversationPeer {
  request: HostRequest;
  drafts: ChatDrafts;
  /** Gives the panel a snapshot or a batch of events. */
  publish(message: ToPanel): void;
  /** Is told the id before each snapshot, to come back to after a reload. */
  remember(id: string): void;
  log(line: string): void;
}

/** Long enough to merge a burst of tokens, and short enough to look continuous. */
const BATCH_MS = 30;

/** Follows the window's current conversation, and hands the panel a gapless stream of it. */
export class Conversation {
  /** Where its next request goes. */
  endpoint: EndpointInfo | null = null;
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
      const snapshot = this.id === undefined ? undefined : await this.fetchIfThere(this.id);
      if (snapshot) this.adopt(snapshot);
      else this.adopt(await this.fetch(null), this.id);
    });
  }

  /** Null begins a new conversation, or returns to an unsent one with a draft. A task in the last one goes on. */
  switchTo(id: string | null): Promise<void> {
    return this.open(async () => {
      const unsent = id === null ? await this.peer.drafts.openUnsent((each) => this.fetchIfThere(each)) : undefined;
      this.adopt(unsent ?? (await this.fetch(id)));
    });
  }

  /** Opens another conversation without showing it. */
  async openUnseen(id: string): Promise<Snapshot> {
    // The host gives a changed model setting to the conversation that was opened last, which must be the one on show.
    return this.fetch(id).finally(() => this.refresh());
  }

  isShown(id: string | null): boolean {
    return id === (this.id ?? null);
  }

  async currentId(): Promise<string> {
    await this.opening;
    if (this.id !== undefined) return this.id;
    await this.refresh();
    return this.currentId();
  }

  /** Asks the host about a conversation, by default the current one. */
  async request<M extends keyof HostRequests>(
    method: M,
    params: Omit<HostRequests[M]["params"], "conversation">,
    id?: string | null,
  ): Promise<HostRequests[M]["result"]> {
    return this.peer.request(method, {
      ...params,
      conversation: id ?? (await this.currentId()),
    } as HostRequests[M]["params"]);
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

  private fetchIfThere(id: string): Promise<Snapshot | undefined> {
    return this.fetch(id).catch((error) => {
      if (!isRefusal(error)) throw error;
      this.peer.log(`An earlier conversation was not opened: ${messageOf(error)}`);
      return undefined;
    });
  }

  private open(show: () => Promise<void>): Promise<void> {
    this.held ??= [];
    const opened = this.opening.then(async () => {
      this.held ??= [];
      try {
        await this.peer.drafts.flush();
        await show();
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

  private adopt(snapshot: Snapshot, replaces?: string): void {
    this.id = snapshot.conversation;
    this.seq = snapshot.seq;
    this.endpoint = snapshot.status.endpoint;
    this.batch = [];
    this.peer.remember(this.id);
    this.peer.publish({
      type: "snapshot",
      snapshot: { ...snapshot, draft: this.peer.drafts.adopt(snapshot) },
      replaces,
    });
  }

  private accept(event: Event): void {
    this.seq = event.seq;
    if (event.type === "status") this.endpoint = event.status.endpoint;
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
