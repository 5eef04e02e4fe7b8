import { expect, test } from "vitest";
import type { DiffLine, Hunk, LineKind } from "../../src/generated/protocol";
import { type DrawnHunk, diffRows } from "../../src/webview/code/diffRows";
import { seeded } from "../kit/random";

function hunk(oldStart: number, newStart: number, ...lines: string[]): Hunk {
  const kinds: Record<string, LineKind> = { "+": "added", "-": "removed" };
  return {
    oldStart,
    newStart,
    lines: lines.map((line) => ({ kind: kinds[line.charAt(0)] ?? "context", text: line.slice(1) })),
  };
}

function drawn({ skipped, rows }: DrawnHunk, index: number): string[] {
  const lines = rows.map(({ number, spans }) => {
    const text = spans.map(({ text, classes }) => (classes.includes("changed") ? `[${text}]` : text)).join("");
    return `${number} ${text}`;
  });
  return index > 0 ? [`… ${skipped}`, ...lines] : lines;
}

test("lines are numbered, changed words marked and gaps counted", () => {
  const hunks = [
    hunk(3, 3, " a", "-let total = 1;", "+let total = 25;", "+more"),
    hunk(20, 21, "-old words", "+entirely different"),
  ];
  const rows = [
    "3 a",
    "4 let total = [1];",
    "4 let total = [25];",
    "5 more",
    "… 15",
    "20 old words",
    "21 entirely different",
  ];
  expect(diffRows(hunks, "ts", 99).flatMap(drawn)).toEqual(rows);
  expect(diffRows(hunks, "ts", 3).flatMap(drawn)).toEqual(rows.slice(0, 3));
});

test("colouring and marking never change a line's text", () => {
  const words = [
    "let",
    " ",
    "\t",
    '"',
    "'",
    "`",
    "/*",
    "*/",
    "<span>",
    "</span>",
    "&amp;",
    "&",
    "é",
    "😀",
    "\r",
    "x",
    "1",
  ];
  for (let seed = 0; seed < 300; seed++) {
    const random = seeded(seed);
    const text = (): string => Array.from({ length: random(8) }, () => words[random(words.length)]).join("");
    const lines: DiffLine[] = hunk(
      1,
      1,
      ...Array.from({ length: 8 }, () => `${" +-"[random(3)]}common ${text()}`),
    ).lines;
    const rows = diffRows(
      [{ oldStart: 1, newStart: 1, lines }],
      ["ts", "html", "sh", "md", "unknown"][seed % 5] ?? "",
      99,
    ).flatMap((each) => each.rows);
    expect(rows.map((row) => row.spans.map((span) => span.text).join(""))).toEqual(lines.map((line) => line.text));
  }
});
