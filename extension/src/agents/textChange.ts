/** The one span of `before` to replace, and its new text. A narrow edit leaves the cursors of text editors alone. */
export function textChange(before: string, after: string): { start: number; end: number; text: string } {
  // Whole lines, so that neither a CRLF nor a surrogate pair is split.
  const [old, next] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  const most = Math.min(old.length, next.length);
  let head = 0;
  while (head < most && old[head] === next[head]) head++;
  let tail = 0;
  while (head + tail < most && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  return {
    start: old.slice(0, head).join("").length,
    end: old.slice(0, old.length - tail).join("").length,
    text: next.slice(head, next.length - tail).join(""),
  };
}
