// The licences of everything that ships inside the package.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { EXTENSION, output } from "./repository.mjs";

/** @typedef {{ name: string, version: string, license: string, folder: string }} Component */

/**
 * @param {string[]} inputs The files that were bundled.
 * @returns {Component[]}
 */
function npmPackages(inputs) {
  const folders = inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []);
  return [...new Set(folders)].map((path) => {
    const folder = join(EXTENSION, path);
    return { ...JSON.parse(readFileSync(join(folder, "package.json"), "utf8")), folder };
  });
}

/** @returns {Component[]} The crates that are linked into this platform's host. */
function crates() {
  const tree = output("cargo", [
    "tree",
    "--locked",
    "-p",
    "harness-host",
    "-e",
    "normal,no-proc-macro",
    "--prefix",
    "none",
  ]);
  const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
  const triple = output("rustc", ["--print", "host-tuple"]).trim();
  /** @type {{ packages: (Component & { source: string | null, manifest_path: string })[] }} */
  const { packages } = JSON.parse(
    output("cargo", ["metadata", "--locked", "--format-version=1", "--filter-platform", triple]),
  );
  return packages
    .filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

/**
 * @param {string[]} inputs The files that were bundled.
 * @returns {string}
 */
export function thirdPartyNotices(inputs) {
  const sections = [...npmPackages(inputs), ...crates()].map(({ name, version, license, folder }) => {
    const texts = readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice|unlicense)/i.test(entry.name))
      .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  const preface = "Coding Harness includes the following software. Its icons are Microsoft's Codicons, unmodified.";
  return `${[preface, ...sections].join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}
