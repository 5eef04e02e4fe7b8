import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Link } from "./controls";

const MORE_ROWS = 200;

/** The first rows of a list, and more on request. A command can change thousands of files. */
export function Limited<T>({ all, first, row }: { all: T[]; first: number; row(each: T): JSX.Element }): JSX.Element {
  const [limit, setLimit] = useState(first);
  return (
    <>
      {all.slice(0, limit).map(row)}
      {all.length > limit && (
        <li class="row meta">
          <Link onClick={() => setLimit(limit + MORE_ROWS)}>Show more ({all.length - limit} not shown)</Link>
        </li>
      )}
    </>
  );
}
