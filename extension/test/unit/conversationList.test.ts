import { expect, test, vi } from "vitest";
import type * as vscode from "vscode";
import type { ChatController } from "../../src/chat/controller";
import { ConversationCommands } from "../../src/conversations/commands";
import { ConversationList } from "../../src/conversations/list";
import { Overview } from "../../src/conversations/overview";
import type { ConversationSummary } from "../../src/generated/protocol";
import type { Supervisor } from "../../src/host/supervisor";

const redraws = vi.hoisted((): unknown[] => []);

// A real window cannot be made to click in the middle of a redraw.
vi.mock("vscode", () => ({
  EventEmitter: class {
    fire = (rows: unknown): number => redraws.push(rows);
  },
  ThemeIcon: class {
    constructor(readonly id: string) {}
  },
  window: { createTreeView: () => ({ visible: true }) },
  workspace: { workspaceFolders: [{ uri: { scheme: "file", fsPath: "/project" } }], getConfiguration: () => new Map() },
}));

function summary(id: string, title = id): ConversationSummary {
  const times = { createdMs: 1, updatedMs: 1, changedFilesMs: null, revertedMs: null };
  return { id, title, model: "m", runs: 1, tokens: 0, imported: false, excerpt: null, ...times };
}

test("the whole list is redrawn only when rows come, go or move", async () => {
  let listed = [summary("a"), summary("b")];
  const host = { request: async () => structuredClone(listed) } as unknown as Supervisor;
  const list = new ConversationList(host, new Overview(() => {}), {} as vscode.Memento);
  const redrawn = async (): Promise<unknown[]> => {
    await list.refresh();
    return redraws.splice(0);
  };
  expect(await redrawn()).toEqual([undefined]);
  const [, second] = list.getChildren(list.getChildren()[0]);
  expect(await redrawn()).toEqual([]);

  listed = [summary("a"), summary("b", "Renamed")];
  expect(await redrawn()).toEqual([[second]]);
  expect(second && list.getTreeItem(second).label).toBe("Renamed");

  listed.reverse();
  expect(await redrawn()).toEqual([undefined]);
});

test.each(["exportListed", "rename", "delete"] as const)(
  "%s does nothing when its click reached no row",
  async (name) => {
    const request = vi.fn();
    await expect(new ConversationCommands(request, {} as ChatController)[name]()).rejects.toThrow("nothing was done");
    expect(request).not.toHaveBeenCalled();
  },
);
