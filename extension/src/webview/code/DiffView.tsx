import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Diff } from "../../generated/protocol";
import { plural } from "../format";
import { type DiffRow, diffRows } from "./diffRows";
import { Spans } from "./Exact";
import { languageOf } from "./highlight";

const FIRST_LINES = 40;
const MORE_LINES = 400;
const SIGNS = { context: " ", added: "+", removed: "−" };

function Row({ row }: { row: DiffRow }): JSX.Element {
  if (row.kind === "gap") {
    return (
      <tr class="gap">
        <td colSpan={3}>{plural(row.lines, "unchanged line")}</td>
      </tr>
    );
  }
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

/** Lines wrap, so no part of a change is out of sight to the right. */
export function DiffView({ diff, path }: { diff: Diff; path: string }): JSX.Element {
  const [limit, setLimit] = useState(FIRST_LINES);
  const rows = useMemo(() => diffRows(diff.hunks, languageOf(path), limit), [diff, path, limit]);
  const folded = diff.hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0) - limit;
  return (
    <div class="diff">
      {rows.length > 0 && (
        <table aria-label={`Changes to ${path}`}>
          <tbody>
            {rows.map((row) => (
              <Row row={row} />
            ))}
          </tbody>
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
