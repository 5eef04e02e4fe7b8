import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";

export const CHECKSUMS_FILE = "SHA256SUMS";

/** @param {Buffer} bytes */
export function sha256(bytes) {
  return createHash("sha256").update(bytes).digest("hex");
}

/**
 * A file's line in the format of `sha256sum`.
 * @param {string} path
 */
export function checksumLine(path) {
  return `${sha256(readFileSync(path))}  ${basename(path)}`;
}
