import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { CHECKSUMS_FILE, checksumLine } from "./checksums.mjs";
import { buildHost } from "./host.mjs";
import { ROOT, reportingFailure } from "./repository.mjs";
import { TARGETS, THIS_TARGET } from "./targets.mjs";
import { defaultToolchain, toolchainFor } from "./toolchain.mjs";
import { vsixName, writeVsix } from "./vsix.mjs";

const NAMES = Object.keys(TARGETS);
const USAGE = `Builds VSIX packages into dist/, and lists them in dist/${CHECKSUMS_FILE}.
Without --target or --all it builds one for this machine, with Rust as it is installed.

  --target T    build one to hand to others: ${NAMES.join(", ")}
  --all         build all six, and fail if one cannot be built here
  --debug       pack a debug host instead of a release one
  --host PATH   pack a host that is already built
  --dist DIR    write to this folder instead of dist/
  --out FILE    write the VSIX here, and no ${CHECKSUMS_FILE}`;

await reportingFailure(async () => {
  const [text, flag] = /** @type {const} */ ([{ type: "string" }, { type: "boolean" }]);
  const { values } = parseArgs({
    options: { target: text, all: flag, debug: flag, host: text, dist: text, out: text, help: flag },
  });
  if (values.help) return console.log(USAGE);
  if (values.all && (values.target || values.host || values.out)) {
    throw new Error("--all cannot be combined with --target, --host or --out.");
  }
  if (values.target !== undefined && !NAMES.includes(values.target)) {
    throw new Error(`"${values.target}" is not a target. The targets are ${NAMES.join(", ")}.`);
  }

  const dist = resolve(values.dist ?? join(ROOT, "dist"));
  for (const target of values.all ? NAMES : [values.target ?? THIS_TARGET]) {
    await reportingFailure(async () => {
      const toolchain = values.all || values.target ? toolchainFor(target) : defaultToolchain();
      if (!values.host && toolchain.missing.length > 0) {
        throw new Error([`${target} cannot be built here. It needs:`, ...toolchain.missing].join("\n  - "));
      }
      const host = values.host ? resolve(values.host) : buildHost(values.debug ? "dev" : "release", toolchain);
      await writeVsix({ host, target, triple: toolchain.triple }, resolve(values.out ?? join(dist, vsixName(target))));
      if (!values.out) writeChecksums(dist);
    });
  }
});

/**
 * Covers this version's packages from earlier runs too.
 * @param {string} folder
 */
function writeChecksums(folder) {
  const paths = [...new Set([...NAMES, THIS_TARGET])].map((target) => join(folder, vsixName(target)));
  const lines = paths.filter((path) => existsSync(path)).map((path) => `${checksumLine(path)}\n`);
  writeFileSync(join(folder, CHECKSUMS_FILE), lines.join(""));
}
