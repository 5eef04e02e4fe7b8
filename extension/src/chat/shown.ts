import type { EndpointInfo } from "../generated/protocol";
import { inTurn } from "../inTurn";

/** The chat on show. A picker asks for it once, so that a switch cannot send the choice to another chat. */
export interface ShownChat {
  /** Null without a folder or a host. */
  id(): Promise<string | null>;
  is(id: string | null): boolean;
  endpoint(): EndpointInfo | null;
}

/** Asks the host about a chat, and announces the answer only if that chat is still on show. */
export class ChatAnswers<T> {
  /** Questions go one at a time, so that an older answer cannot replace a newer one. */
  private readonly afterAnswers = inTurn();

  constructor(
    private readonly shown: Pick<ShownChat, "is">,
    private readonly announce: (answer: T) => void,
  ) {}

  async ask(conversation: string | null, question: () => Promise<T>): Promise<T> {
    const answer = await this.afterAnswers(question);
    if (this.shown.is(conversation)) this.announce(answer);
    return answer;
  }
}
