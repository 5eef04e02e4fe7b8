// The host speaks of canonical paths, while the editor keeps whichever path a folder was opened by.

import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Of a path that is not on disk, such as that of a deleted file, only the part that is gets resolved. */
export function canonical(path: string): Promise<string> {
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await canonical(dirname(path)), basename(path)),
  );
}

export function isWithin(folder: string, path: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}

/** The editor's name for a canonical path, so that one file does not get two tabs. */
export async function editorPath(path: string, roots: string[]): Promise<string> {
  for (const root of roots) {
    const realRoot = await canonical(root);
    if (isWithin(realRoot, path)) return join(root, relative(realRoot, path));
  }
  return path;
}

/** The workspace file that a model's text refers to, if there is one. */
export function findReference(reference: string, roots: string[]): string | undefined {
  return roots
    .map((root) => resolve(root, reference))
    .find((path) => roots.some((root) => isWithin(root, path)) && existsSync(path));
}
