import { diffWordsWithSpace } from "diff";
import type { Hunk, LineKind } from "../../generated/protocol";
import { highlightLines, type Span } from "./highlight";

export interface LineRow {
  kind: LineKind;
  /** In the old text for a removed line, and otherwise in the new. */
  number: number;
  spans: Span[];
}

export interface DrawnHunk {
  /** The unchanged lines since the hunk before. */
  skipped: number;
  rows: LineRow[];
}

type Range = [start: number, end: number];

const MAX_COMPARED_LENGTH = 1000;
const MAX_WORD_EDITS = 40;
/** Below this share of common text a line was rewritten, and marks would only be noise. */
const MIN_SIMILARITY = 0.4;

/** The first `limit` lines of a diff: numbered, coloured, and with their changed words marked. */
export function diffRows(hunks: Hunk[], language: string, limit: number): DrawnHunk[] {
  const drawn: DrawnHunk[] = [];
  let remaining = limit;
  let nextOldLine = 1;
  for (const hunk of hunks) {
    if (remaining <= 0) break;
    const lines = hunk.lines.slice(0, remaining);
    drawn.push({ skipped: hunk.oldStart - nextOldLine, rows: hunkRows({ ...hunk, lines }, language) });
    remaining -= lines.length;
    nextOldLine = hunk.oldStart + lines.filter((line) => line.kind !== "added").length;
  }
  return drawn;
}

function hunkRows({ oldStart, newStart, lines }: Hunk, language: string): LineRow[] {
  const sideWithout = (other: LineKind): Span[][] =>
    highlightLines(
      lines.filter((line) => line.kind !== other).map((line) => line.text),
      language,
    );
  const [before, after] = [sideWithout("added"), sideWithout("removed")];
  let [oldIndex, newIndex] = [0, 0];
  /** Removed lines that no added line has been compared with yet. */
  let unpaired: LineRow[] = [];

  return lines.map(({ kind }) => {
    const row: LineRow =
      kind === "removed"
        ? { kind, number: oldStart + oldIndex, spans: before[oldIndex] ?? [] }
        : { kind, number: newStart + newIndex, spans: after[newIndex] ?? [] };
    if (kind !== "added") oldIndex++;
    if (kind !== "removed") newIndex++;

    if (kind === "context") unpaired = [];
    else if (kind === "removed") unpaired.push(row);
    else markChangedWords(unpaired.shift(), row);
    return row;
  });
}

function textOf(row: LineRow): string {
  return row.spans.map((span) => span.text).join("");
}

function markChangedWords(removed: LineRow | undefined, added: LineRow): void {
  if (!removed) return;
  const [before, after] = [textOf(removed), textOf(added)];
  const longest = Math.max(before.length, after.length);
  const parts = longest <= MAX_COMPARED_LENGTH && diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS });
  if (!parts) return;
  const common = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.length), 0);
  if (common < longest * MIN_SIMILARITY) return;

  for (const [row, own, other] of [
    [removed, "removed", "added"],
    [added, "added", "removed"],
  ] as const) {
    const ranges: Range[] = [];
    let offset = 0;
    for (const part of parts.filter((each) => !each[other])) {
      const joinsMarks = ranges.at(-1)?.[1] === offset && part.value.trim() === "";
      if (part[own] || joinsMarks) ranges.push([offset, offset + part.value.length]);
      offset += part.value.length;
    }
    row.spans = ranges.reduce(mark, row.spans);
  }
}

function mark(spans: Span[], [start, end]: Range): Span[] {
  let offset = 0;
  return spans.flatMap(({ text, classes }) => {
    const [from, to] = [Math.max(start - offset, 0), Math.max(end - offset, 0)];
    offset += text.length;
    const pieces = [
      { text: text.slice(0, from), classes },
      { text: text.slice(from, to), classes: `${classes} changed` },
      { text: text.slice(to), classes },
    ];
    return pieces.filter((piece) => piece.text);
  });
}
