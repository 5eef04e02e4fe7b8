import type * as vscode from "vscode";
import { messageOf } from "../format";
import type { Snapshot } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import { inTurn } from "../inTurn";

const UNSENT_KEY = "unsentConversations";
/** Version 0.1.0 kept one draft for the whole workspace under this key. */
const OLD_DRAFT_KEY = "draft";
const TYPING_PAUSE_MS = 200;

/** A notice, such as that the model changed, can come before the first message. */
function isUnsent({ items }: Snapshot): boolean {
  return items.every(({ kind }) => kind === "notice");
}

/** Passes what is typed on to the host, and remembers the unsent chats, which no list shows. */
export class ChatDrafts {
  /** What was last typed in this window. The host's copy may be behind it. */
  private readonly typed = new Map<string, { text: string; hasImages: boolean }>();
  private readonly unsaved = new Map<string, string>();
  private readonly afterSaves = inTurn();
  private pause: NodeJS.Timeout | undefined;

  constructor(
    private readonly request: HostRequest,
    private readonly memory: Pick<vscode.Memento, "get" | "update">,
    private readonly log: (line: string) => void,
  ) {}

  set(conversation: string, text: string, hasImages = false): void {
    this.typed.set(conversation, { text, hasImages });
    this.unsaved.set(conversation, text);
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.flush(), TYPING_PAUSE_MS);
  }

  /** A draft that the host does not take is offered again when its chat is next shown. */
  flush(): Promise<void> {
    clearTimeout(this.pause);
    return this.afterSaves(async () => {
      for (const [conversation, text] of this.unsaved) {
        this.unsaved.delete(conversation);
        await this.request("conversation/setDraft", { conversation, text }).catch((error) =>
          this.log(`The draft was not saved: ${messageOf(error)}`),
        );
      }
    });
  }

  /** Notes a chat that is about to be shown, and returns the text for its message box. */
  adopt(snapshot: Snapshot): string {
    const { conversation } = snapshot;
    this.markUnsent(conversation, isUnsent(snapshot));
    const typed = this.typed.get(conversation);
    const old = this.memory.get(OLD_DRAFT_KEY, "");
    if (old) void this.memory.update(OLD_DRAFT_KEY, undefined);
    const text = [old, typed?.text ?? snapshot.draft].filter(Boolean).join("\n\n");
    if (text !== snapshot.draft) this.set(conversation, text, typed?.hasImages);
    return text;
  }

  /** Opens the unsent chat that has a draft, if there is one. */
  async openUnsent(open: (id: string) => Promise<Snapshot | undefined>): Promise<Snapshot | undefined> {
    for (const id of this.unsent()) {
      const snapshot = await open(id);
      const typed = this.typed.get(id);
      if (snapshot && isUnsent(snapshot) && ((typed?.text ?? snapshot.draft).trim() || typed?.hasImages))
        return snapshot;
      this.markUnsent(id, false);
    }
    return undefined;
  }

  private unsent(): string[] {
    return this.memory.get(UNSENT_KEY, []);
  }

  private markUnsent(id: string, isMarked: boolean): void {
    const others = this.unsent().filter((each) => each !== id);
    void this.memory.update(UNSENT_KEY, isMarked ? [id, ...others] : others);
  }
}
