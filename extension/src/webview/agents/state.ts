// The agent editor's copy of the document. The form holds no values of its own: it reads them from the text.

import { computed, signal } from "@preact/signals";
import { isSeq } from "yaml";
import type { AgentChoices, FromAgentEditor, Inspection, ToAgentEditor } from "../../agents/messages";
import { vscode } from "../bridge";
import { parseAgent, type Value, withValue } from "./yamlEdits";

export const text = signal("");
export const standing = signal({ isActive: false, isDirty: false });
export const choices = signal<AgentChoices>({ models: [], groups: [], tools: [], skills: [], servers: [] });
export const inspection = signal<Inspection | null>(null);
export const parsed = computed(() => parseAgent(text.value));

let revision = 0;

export function send(message: FromAgentEditor): void {
  vscode.postMessage(message);
}

/** The value at a dotted key as text, which is empty when the key is left out. */
export function read(key: string): string {
  return String(parsed.value?.getIn(key.split(".")) ?? "");
}

export function readList(key: string): string[] | undefined {
  const node = parsed.value?.get(key);
  return isSeq(node) ? node.items.map(String) : undefined;
}

export function write(key: string, value: Value | undefined): void {
  text.value = withValue(text.value, key, value);
  send({ type: "edit", text: text.value, revision });
}

export function receive(message: ToAgentEditor): void {
  switch (message.type) {
    case "text":
      revision = message.revision;
      text.value = message.text;
      break;
    case "standing":
      standing.value = message;
      break;
    case "choices":
      choices.value = { ...choices.value, ...message.choices };
      break;
    case "inspection":
      inspection.value = message.inspection;
      break;
  }
}
