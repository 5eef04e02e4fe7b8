// A scripted model that speaks Chat Completions on loopback.

import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { serve } from "./loopback";

/** Deltas to stream in order. A promise holds back the rest until it settles. */
export type Reply = (object | Promise<unknown>)[];

export interface ModelRequest {
  authorization: string | undefined;
  model: string;
  messages: { role: string; content: unknown }[];
}

let callCount = 0;

export function say(content: string): object {
  return { content };
}

export function think(text: string): object {
  return { reasoning_content: text };
}

export function call(name: string, args: object, index = 0): object {
  const id = `call${String(callCount++).padStart(5, "0")}`;
  return { tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(args) } }] };
}

export function edit(path: string, oldText: string, newText: string): object {
  return call("replace_in_file", { path, old_text: oldText, new_text: newText });
}

/** Holds a reply back until the test has seen what came before. */
export function gate(): { opened: Promise<void>; open(): void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export class ScriptedModel {
  readonly requests: ModelRequest[] = [];
  /** The ids that `GET /models` lists. Without any, it is a 404. */
  listed: string[] = [];
  baseUrl = "";
  private readonly replies: Reply[] = [];

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    model.baseUrl = `${await serve((request, response) => void model.respond(request, response))}/v1`;
    return model;
  }

  script(...replies: Reply[]): void {
    this.replies.push(...replies);
  }

  /** The content of the newest message that the model was sent, as JSON text. */
  lastMessage(): string {
    return JSON.stringify(this.requests.at(-1)?.messages.at(-1)?.content);
  }

  private async respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const plain = (status: number, body: object): void => {
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    };
    if (request.url === "/v1/models" && this.listed.length > 0)
      return plain(200, { data: this.listed.map((id) => ({ id })) });
    if (request.url !== "/v1/chat/completions") return plain(404, { error: { message: "Not found." } });

    this.requests.push({ ...((await json(request)) as ModelRequest), authorization: request.headers.authorization });
    const reply = this.replies.shift();
    if (!reply) return plain(400, { error: { message: "The script has no more replies." } });

    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (delta: object, finish: string | null, usage?: object): void => {
      const choices = [{ index: 0, delta, finish_reason: finish }];
      response.write(`data: ${JSON.stringify({ id: "chat", object: "chat.completion.chunk", choices, usage })}\n\n`);
    };
    for (const step of reply) {
      if (step instanceof Promise) await step;
      else send(step, null);
    }
    send({}, reply.some((step) => "tool_calls" in step) ? "tool_calls" : "stop", {
      prompt_tokens: 1200,
      completion_tokens: 80,
    });
    response.end("data: [DONE]\n\n");
  }
}
