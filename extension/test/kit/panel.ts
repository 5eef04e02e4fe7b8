import { existsSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { renderPage } from "../../src/chat/html";
import type { Event, Item, Phase, Snapshot, Status, ToolCard } from "../../src/generated/protocol";
import {
  type Environment,
  type FromPanel,
  NO_ENVIRONMENT,
  type PanelAction,
  type RelayedRequest,
  type ToPanel,
} from "../../src/panelProtocol";
import { bundle } from "../../tools/bundle.mjs";
import { openPage } from "./chromium";
import { serve } from "./loopback";
import { scratchFolder } from "./scratch";

type Update = Event extends infer Each ? (Each extends Event ? Omit<Each, "conversation" | "seq"> : never) : never;

const TYPES: Record<string, string> = { ".css": "text/css", ".js": "text/javascript", ".ttf": "font/ttf" };

export const IDLE: Status = {
  activity: null,
  context: null,
  background: [],
  mode: null,
  endpoint: { provider: "mock", origin: null, model: "" },
  todos: null,
  queued: [],
  usage: { inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0, costUsd: null },
};

export const READY: Environment = {
  ...NO_ENVIRONMENT,
  host: { kind: "ready", problems: [] },
};

export function snapshotOf(conversation: string, facts: Partial<Snapshot> = {}): Snapshot {
  return { conversation, seq: 0, items: [], status: IDLE, draft: "", ...facts };
}

export function answer(id: string, text: string, streaming = false): Item {
  return { id, kind: "answer", text, streaming };
}

export function user(id: string, text: string): Item {
  return { id, kind: "user", text, images: [] };
}

export function busy(phase: Phase, facts: Partial<Status> = {}): Update {
  return { type: "status", status: { ...IDLE, ...facts, activity: { phase, label: phase, sinceMs: 0 } } };
}

export function tool(id: string, card: Partial<ToolCard>): Item {
  const names = { name: "run_command", category: "execute", title: "Run", subject: "make", arguments: "{}" } as const;
  return {
    id,
    kind: "tool",
    ...names,
    status: "done",
    output: "",
    durationMs: null,
    approval: null,
    allowedBy: null,
    prose: null,
    irreversible: null,
    masked: null,
    changes: [],
    ...card,
  };
}

/** The built panel in Chromium under its real policy, with the test in the extension's place. */
export class Panel {
  private constructor(readonly page: Page) {}

  /** The test fails if the page throws, breaks its policy or asks for anything but its own files. Null items leave it without a chat. */
  static async open(items: Item[] | null = []): Promise<Panel> {
    const folder = scratchFolder();
    await bundle(folder, { minify: true });
    const trouble: string[] = [];
    const origin = await serve(({ url = "" }, response) => {
      const file = join(folder, "media", url === "/" ? "panel.html" : url);
      if (url === "/")
        response.setHeader("content-type", "text/html").end(renderPage(readFileSync(file, "utf8"), origin, origin));
      else if (existsSync(file)) response.setHeader("content-type", TYPES[extname(file)] ?? "").end(readFileSync(file));
      else response.writeHead(204).end();
    });
    const page = await openPage(300, 600);
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
    page.on(
      "request",
      (request) =>
        /^data:|\/(panel\.(css|js)|codicon.*|favicon\.ico)?$/.test(request.url()) || trouble.push(request.url()),
    );
    onTestFinished(() => expect(trouble).toEqual([]));
    await page.addInitScript(`
      window.posted = [];
      window.acquireVsCodeApi = () => ({ postMessage: (message) => posted.push(message) });`);
    await page.goto(origin);
    const panel = new Panel(page);
    await panel.post({ type: "environment", environment: READY });
    if (items) await panel.show("c", { items });
    return panel;
  }

  /** Returns once the message has been drawn. */
  async post(message: ToPanel): Promise<void> {
    await this.page.evaluate(
      (text) => window.dispatchEvent(new MessageEvent("message", { data: JSON.parse(text) })),
      JSON.stringify(message),
    );
    await this.drawn();
  }

  show(conversation: string, facts: Partial<Snapshot> = {}): Promise<void> {
    return this.post({ type: "snapshot", snapshot: snapshotOf(conversation, facts) });
  }

  async drawn(): Promise<void> {
    await this.page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
  }

  update(...updates: Update[]): Promise<void> {
    return this.post({ type: "events", events: updates.map((update) => ({ conversation: "c", seq: 0, ...update })) });
  }

  /** What the page has told the extension since the last look. */
  async posted(): Promise<PanelAction[]> {
    return (await this.page.evaluate<FromPanel[]>("posted.splice(0)"))
      .filter(({ type }) => type !== "ready" && type !== "draft")
      .map(({ conversation: _, ...action }) => action);
  }

  /** The text that the page last gave for each chat's draft. */
  async drafts(): Promise<Record<string, string>> {
    const all = await this.page.evaluate<FromPanel[]>("posted");
    return Object.fromEntries(
      all.flatMap((each) => (each.type === "draft" && each.conversation ? [[each.conversation, each.text]] : [])),
    );
  }

  /** Waits for the page to ask the host for `method`, gives it this reply, and returns what it asked. */
  async reply(method: RelayedRequest, reply: { result: unknown } | { error: string }): Promise<object> {
    const index = `posted.findIndex((message) => message.method === "${method}")`;
    await expect.poll(() => this.page.evaluate(index), { message: method }).not.toBe(-1);
    const { id, params } = await this.page.evaluate<FromPanel & { type: "request" }>(`posted.splice(${index}, 1)[0]`);
    await this.post({ type: "reply", id, ...reply });
    return params;
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }
}
