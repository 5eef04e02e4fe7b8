import { signal } from "@preact/signals";
import type { HostRequests } from "../generated/protocol";
import type { McpAction } from "../mcp/messages";
import type {
  FromPanel,
  PanelAction,
  PanelCommand,
  RelayedRequest,
  Remedy,
  SettingChange,
  ToPanel,
} from "../panelProtocol";

declare function acquireVsCodeApi(): { postMessage(message: object): void };

export const vscode = acquireVsCodeApi();
/** The chat on show. */
export const conversationId = signal<string | null>(null);
const unanswered = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
let requestCount = 0;

export function post(action: PanelAction): void {
  vscode.postMessage({ ...action, conversation: conversationId.peek() } satisfies FromPanel);
}

export function runCommand(name: PanelCommand): void {
  post({ type: "command", name });
}

export function applyRemedy(remedy: Remedy): void {
  post({ type: "remedy", remedy });
}

/** Asks the host, about the conversation that is shown. */
export function request<M extends RelayedRequest>(
  method: M,
  params: Omit<HostRequests[M]["params"], "conversation">,
): Promise<HostRequests[M]["result"]> {
  return ask((id) => ({ type: "request", id, method, params }));
}

export function copyText(text: string): Promise<void> {
  return ask((id) => ({ type: "copy", id, text }));
}

export function manageMcp(action: McpAction): Promise<unknown> {
  return ask((id) => ({ type: "mcp", id, action }));
}

export function saveSetting(change: SettingChange): Promise<void> {
  return ask((id) => ({ id, ...change }));
}

function ask<T>(message: (id: number) => PanelAction): Promise<T> {
  const id = ++requestCount;
  post(message(id));
  return new Promise((resolve, reject) => unanswered.set(id, { resolve, reject }));
}

export function settle({ id, result, error }: ToPanel & { type: "reply" }): void {
  const asked = unanswered.get(id);
  unanswered.delete(id);
  if (error === undefined) asked?.resolve(result as never);
  else asked?.reject(new Error(error));
}
