import type { FoundPath } from "../../generated/protocol";

/** What follows the `@` that the caret is in. One inside a word, as in an address, is no mention. */
export function mentionQuery(beforeCaret: string): string | undefined {
  return /(?:^|\s)@([^\s"]*)$/.exec(beforeCaret.slice(-300))?.[1];
}

export function shownPath({ path, isFolder }: FoundPath): string {
  return isFolder && !path.endsWith("/") ? `${path}/` : path;
}

export function mentionOf(found: FoundPath): string {
  const path = shownPath(found);
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}
