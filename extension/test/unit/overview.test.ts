import { expect, test } from "vitest";
import { Overview } from "../../src/conversations/overview";
import { dayOf } from "../../src/conversations/wording";
import type { Approval } from "../../src/generated/protocol";
import { busy, IDLE, tool } from "../kit/panel";

test("conversations with the same item ids wait and end apart, and only changes are announced", () => {
  const seen: string[] = [];
  const overview: Overview = new Overview(() => seen.push(`${overview.stateOf("a")} ${overview.stateOf("b")}`));
  const approval: Approval = { id: "x", reason: null, proposal: { kind: "read", path: ".env" }, always: [] };
  for (const conversation of ["a", "b"]) {
    overview.receive({ conversation, seq: 0, ...busy("waiting") });
    overview.receive({ conversation, seq: 0, ...busy("tool") });
    overview.receive({ conversation, seq: 0, type: "item", item: tool("1", { approval }) });
  }
  overview.receive({ conversation: "a", seq: 0, type: "item", item: tool("1", {}) });
  overview.receive({ conversation: "b", seq: 0, type: "status", status: IDLE });
  expect(seen).toEqual([
    "running idle",
    "waiting idle",
    "waiting running",
    "waiting waiting",
    "running waiting",
    "running idle",
  ]);
});

test("days are calendar days", () => {
  const now = new Date(2026, 0, 2, 0, 5);
  const times = [
    new Date(2026, 0, 2),
    new Date(2026, 0, 1, 23, 59),
    new Date(2026, 0, 1),
    new Date(2025, 11, 31, 23, 59),
    new Date(0),
  ];
  expect(times.map((time) => dayOf(time.getTime(), now))).toEqual([
    "Today",
    "Yesterday",
    "Yesterday",
    "Wed, Dec 31, 2025",
    "Undated",
  ]);
});
