import { execFileSync, execSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const EXTENSION = join(import.meta.dirname, "..");
export const ROOT = join(EXTENSION, "..");

/**
 * Runs a program in the repository's root and returns what it printed.
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} env Variables to add.
 * @returns {string}
 */
export function output(program, args, env = {}) {
  return execFileSync(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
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

/** @param {(folder: string) => Promise<void>} work */
export async function inScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "coding-harness-package-"));
  try {
    await work(folder);
  } finally {
    // Windows holds on to a program for a moment after it has run.
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}

/**
 * Turns an error into a message and a failing exit code, and lets the script go on.
 * @param {() => Promise<void>} work
 */
export async function reportingFailure(work, prefix = "") {
  try {
    await work();
  } catch (error) {
    console.error(prefix + (error instanceof Error ? error.message : error));
    process.exitCode = 1;
  }
}
