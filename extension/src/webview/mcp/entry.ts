// A server's settings entry as the text of the form's fields, and back.

import type { JsonValue } from "../../generated/protocol";
import type { Entry } from "../../mcp/messages";

export type EntryFields = Record<"type" | "command" | "args" | "env" | "cwd" | "url" | "headers", string>;

const LOCAL_KEYS = ["command", "args", "env", "cwd"] as const;
const REMOTE_KEYS = ["url", "headers"] as const;

/** An entry is whatever the user wrote, which may not be an object. */
export function asEntry(value: JsonValue | undefined): Entry {
  return value && typeof value === "object" && !Array.isArray(value) ? value : {};
}

export function fieldsOf({ type, command, args, env, cwd, url, headers }: Entry): EntryFields {
  const pairs = (map: JsonValue | undefined, separator: string): string =>
    Object.entries(asEntry(map))
      .map((pair) => pair.join(separator))
      .join("\n");
  return {
    type: type === "stdio" || type === "sse" ? type : url && (type || !command) ? "http" : "stdio",
    command: String(command ?? ""),
    args: Array.isArray(args) ? args.join("\n") : String(args ?? ""),
    env: pairs(env, "="),
    cwd: String(cwd ?? ""),
    url: String(url ?? ""),
    headers: pairs(headers, ": "),
  };
}

/** What the form does not know, and what the user did not touch, stays exactly as it was. */
export function entryWith(original: Entry, fields: EntryFields): Entry {
  const [entry, before] = [{ ...original }, fieldsOf(original)];
  const [keys, otherKeys] = fields.type === "stdio" ? [LOCAL_KEYS, REMOTE_KEYS] : [REMOTE_KEYS, LOCAL_KEYS];
  if (fields.type !== before.type) {
    entry.type = fields.type;
    for (const key of otherKeys) delete entry[key];
  }
  for (const key of keys) {
    if (fields[key] === before[key]) continue;
    if (fields[key].trim()) entry[key] = parse(key, fields[key]);
    else delete entry[key];
  }
  return entry;
}

function parse(key: keyof EntryFields, text: string): JsonValue {
  const lines = text.split("\n").flatMap((line) => line.trim() || []);
  if (key === "args") return lines;
  if (key !== "env" && key !== "headers") return text.trim();
  const [separator, form] = key === "env" ? ["=", "variable as NAME=value"] : [":", "header as Name: value"];
  return Object.fromEntries(
    lines.map((line) => {
      const at = line.indexOf(separator);
      if (at < 1) throw new Error(`Write each ${form}, on a line of its own.`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}
