// The licences of everything that ships inside the package.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { EXTENSION, output } from "./repository.mjs";

/** @typedef {{ name: string, version: string, license: string, folder: string }} Component */

const RUNTIMES = [
  { suffix: "", title: "The Rust standard library (MIT OR Apache-2.0)", file: "rust.txt" },
  { suffix: "-musl", title: "musl (MIT)", file: "musl.txt" },
  { suffix: "-gnullvm", title: "The MinGW-w64 runtime (ZPL-2.1)", file: "mingw-w64.txt" },
];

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

/**
 * @param {string} triple
 * @returns {Component[]} The crates that are linked into its host.
 */
function crates(triple) {
  const tree = output("cargo", [
    "tree",
    "--locked",
    "-p",
    "harness-host",
    "--target",
    triple,
    "-e",
    "normal,no-proc-macro",
    "--prefix",
    "none",
  ]);
  const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
  /** @type {{ packages: (Component & { source: string | null, manifest_path: string })[] }} */
  const { packages } = JSON.parse(
    output("cargo", ["metadata", "--locked", "--format-version=1", "--filter-platform", triple]),
  );
  return packages
    .filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

/**
 * @param {string} triple
 * @returns {string[]} A section for each library that the toolchain links in by itself.
 */
function runtimes(triple) {
  return RUNTIMES.filter(({ suffix }) => triple.endsWith(suffix)).map(
    ({ title, file }) => `${title}\n\n${readFileSync(join(import.meta.dirname, "licenses", file), "utf8").trim()}`,
  );
}

/**
 * @param {string} folder
 * @returns {string[]}
 */
function licenceTexts(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(\w+_)?(licen[cs]e|copying|copyright|notice|unlicense)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
}

/**
 * @param {string[]} inputs The files that were bundled.
 * @param {string} triple The host's.
 * @returns {string}
 */
export function thirdPartyNotices(inputs, triple) {
  const sections = [...npmPackages(inputs), ...crates(triple)].map(({ name, version, license, folder }) => {
    // The fonts, character maps and colour profiles that a crate embeds have licences of their own.
    const texts = [folder, join(folder, "assets")].filter(existsSync).flatMap(licenceTexts);
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  const preface = "Coding Harness includes the following software. Its icons are Microsoft's Codicons, unmodified.";
  return `${[preface, ...sections, ...runtimes(triple)].join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}
