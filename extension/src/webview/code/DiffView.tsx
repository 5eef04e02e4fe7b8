import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { plural } from "../../format";
import type { Diff } from "../../generated/protocol";
import { type DrawnHunk, diffRows, type LineRow } from "./diffRows";
import { Spans } from "./Exact";
import { languageOf } from "./highlight";

const FIRST_LINES = 40;
const MORE_LINES = 400;
const SIGNS = { context: " ", added: "+", removed: "−" };

/** Lets the user leave hunks out. */
export interface HunkChoice {
  kept: number[];
  onChange(kept: number[]): void;
}

function Row({ row }: { row: LineRow }): JSX.Element {
  return (
    <tr class={row.kind}>
      <td class="number">{row.number}</td>
      <td class="sign">{SIGNS[row.kind]}</td>
      <td class="text">
        <Spans spans={row.spans} />
      </td>
    </tr>
  );
}

interface HunkProps {
  hunk: DrawnHunk;
  index: number;
  choice: HunkChoice | undefined;
}

function HunkRows({ hunk: { skipped, rows }, index, choice }: HunkProps): JSX.Element {
  const isKept = choice?.kept.includes(index) ?? true;
  const gap = index > 0 && plural(skipped, "unchanged line");
  const toggle = (): void =>
    choice?.onChange(
      isKept ? choice.kept.filter((each) => each !== index) : [...choice.kept, index].sort((a, b) => a - b),
    );
  return (
    <tbody class={isKept ? undefined : "left-out"}>
      {(gap || choice) && (
        <tr class="gap">
          <td colSpan={3}>
            <div>
              {choice && (
                <label class="choice">
                  <input type="checkbox" checked={isKept} onChange={toggle} />
                  Change {index + 1}
                </label>
              )}
              {gap}
            </div>
          </td>
        </tr>
      )}
      {rows.map((row) => (
        <Row row={row} />
      ))}
    </tbody>
  );
}

/** Lines wrap, so no part of a change is out of sight to the right. */
export function DiffView({ diff, path, choice }: { diff: Diff; path: string; choice?: HunkChoice }): JSX.Element {
  const [limit, setLimit] = useState(FIRST_LINES);
  const hunks = useMemo(() => diffRows(diff.hunks, languageOf(path), limit), [diff, path, limit]);
  const folded = diff.hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0) - limit;
  return (
    <div class="diff">
      {hunks.length > 0 && (
        <table aria-label={`Changes to ${path}`}>
          {hunks.map((hunk, index) => (
            <HunkRows hunk={hunk} index={index} choice={choice} />
          ))}
        </table>
      )}
      {folded > 0 && (
        <button type="button" class="link diff-note" onClick={() => setLimit(limit + MORE_LINES)}>
          Show more ({plural(folded, "line")} not shown)
        </button>
      )}
      {diff.omittedLines > 0 && <p class="diff-note">{plural(diff.omittedLines, "more line")} in the diff editor.</p>}
      {diff.note && <p class="diff-note">{diff.note}</p>}
    </div>
  );
}
