import type { Memento } from "vscode";

/** Stands in for the workspace's state. */
export function memory(values: Record<string, unknown> = {}): Pick<Memento, "get" | "update"> {
  return {
    get: (key: string, fallback?: unknown) => values[key] ?? fallback,
    update: async (key, value) => {
      values[key] = value;
    },
  };
}
