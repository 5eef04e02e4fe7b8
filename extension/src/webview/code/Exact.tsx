// Text that the user approves or copies, drawn so that nothing in it can hide or reorder the rest.

import type { JSX } from "preact";
import type { Span } from "./highlight";

/** Controls, bidi marks, blanks that pass for a space, and whatever else draws nothing. */
const HIDDEN = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

function codePointName(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** With `oneLine`, as for a path, a line break counts as hidden too. */
export function Exact({ text, oneLine }: { text: string; oneLine?: boolean }): JSX.Element {
  const pieces = (oneLine ? text.replaceAll("\n", "↵") : text).split(HIDDEN).map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <span class="hidden-character" title="An invisible character">
        {codePointName(piece)}
      </span>
    ),
  );
  return <>{pieces}</>;
}

export function Spans({ spans }: { spans: Span[] }): JSX.Element {
  return (
    <>
      {spans.map(({ text, classes }) => (
        <span class={classes}>
          <Exact text={text} />
        </span>
      ))}
    </>
  );
}
