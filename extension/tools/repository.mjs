import { execFileSync, execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

export const EXTENSION = join(import.meta.dirname, "..");
export const ROOT = join(EXTENSION, "..");

/**
 * Runs a program in the repository's root and returns what it printed.
 * @param {string} program
 * @param {string[]} args
 * @returns {string}
 */
export function output(program, args) {
  return execFileSync(program, args, {
    cwd: ROOT,
    encoding: "utf8",
    maxBuffer: 1 << 28,
    stdio: ["ignore", "pipe", "inherit"],
  });
}

/** Installs a folder's npm packages, unless they are as new as its lockfile. */
export function installPackages(folder = EXTENSION) {
  /** @param {string} path */
  const modified = (path) => statSync(join(folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified("node_modules/.package-lock.json") >= modified("package-lock.json")) return;
  // On Windows npm is a batch file, which only a shell can run.
  execSync("npm ci --ignore-scripts", { cwd: folder, stdio: "inherit" });
}
