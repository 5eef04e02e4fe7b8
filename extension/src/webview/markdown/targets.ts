// Which parts of a model's text may be clicked.

export interface FileReference {
  path: string;
  line: number | null;
}

/** A path with an extension, and perhaps `:12`, `:12:5`, `:12-20` or `#L12`. */
const REFERENCE = /^((?:[A-Za-z]:(?=[\\/]))?[\p{L}\p{N}_./\\-]+\.[A-Za-z]\w{0,9})(?:(?::|#L)(\d+)(?:[:-]L?\d+)?)?$/u;
const MAX_PATH_LENGTH = 300;

export function webUrl(href: string): string | undefined {
  return /^https?:\/\//i.test(href) && URL.canParse(href) ? new URL(href).href : undefined;
}

export function fileReference(text: string): FileReference | undefined {
  // Two leading slashes name another machine.
  if (text.length > MAX_PATH_LENGTH || /^[\\/]{2}/.test(text)) return undefined;
  const [, path, line] = REFERENCE.exec(text) ?? [];
  return path ? { path, line: line ? Number(line) : null } : undefined;
}

/** Inline code such as `items.length` looks like a file name, so it also needs a folder or a line. */
export function codeReference(text: string): FileReference | undefined {
  const reference = fileReference(text);
  return reference && (reference.line !== null || /[\\/]/.test(reference.path)) ? reference : undefined;
}
