import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { CHECKSUMS_FILE, checksumLine, sha256 } from "./checksums.mjs";
import { describeExecutable } from "./executable.mjs";
import { inScratchFolder, installPackages, reportingFailure } from "./repository.mjs";
import { hostFileName, THIS_TARGET } from "./targets.mjs";

const USAGE = `Usage: scripts/smoke [OPTION...] VSIX...
Checks each package's checksum and contents, unpacks it elsewhere, and completes the handshake with its host.

  --runner PROGRAM  run the host through this, such as wine or qemu-aarch64
  --no-handshake    check a package whose host cannot run here
  --local           accept a host that needs this machine's C library`;

/** All that a package holds beside its host. The font's name has a hash in it. */
const CONTENTS = [
  "[Content_Types].xml",
  "extension.vsixmanifest",
  "extension/LICENSE.txt",
  "extension/ThirdPartyNotices.txt",
  "extension/bin/hosts.json",
  "extension/changelog.md",
  "extension/dist/extension.js",
  "extension/dist/media/activity.svg",
  "extension/dist/media/agent/panel.css",
  "extension/dist/media/agent/panel.js",
  "extension/dist/media/codicon.ttf",
  "extension/dist/media/panel.css",
  "extension/dist/media/panel.html",
  "extension/dist/media/panel.js",
  "extension/dist/schemas/agent.json",
  "extension/dist/schemas/hooks.json",
  "extension/dist/schemas/permissions.json",
  "extension/package.json",
  "extension/readme.md",
];
const HANDSHAKE_TIMEOUT_MS = 120_000;

/** @typedef {{ runner?: string | undefined, "no-handshake"?: boolean | undefined, local?: boolean | undefined }} Options */

await reportingFailure(async () => {
  const flag = /** @type {const} */ ({ type: "boolean" });
  const { values, positionals } = parseArgs({
    options: { runner: { type: "string" }, "no-handshake": flag, local: flag, help: flag },
    allowPositionals: true,
  });
  if (values.help) return console.log(USAGE);
  if (positionals.length === 0) throw new Error(USAGE);
  installPackages();
  for (const vsix of positionals) {
    await reportingFailure(() => inScratchFolder((scratch) => smoke(vsix, scratch, values)), `${basename(vsix)}: `);
  }
});

/**
 * @param {string} vsix
 * @param {string} scratch
 * @param {Options} options
 */
async function smoke(vsix, scratch, options) {
  const { default: Zip } = await import("adm-zip");
  const zip = new Zip(readFileSync(vsix));
  checkListed(vsix);
  const target = /TargetPlatform="([^"]+)"/.exec(zip.readAsText("extension.vsixmanifest"))?.[1];
  if (!target) throw new Error("It names no platform.");
  if (!vsix.endsWith(`-${target}.vsix`)) throw new Error(`It is for ${target}, which its name does not say.`);
  const names = zip.getEntries().map(({ entryName }) => entryName.replace(/codicon-\w+\.ttf$/, "codicon.ttf"));
  checkContents(names, [...CONTENTS, `extension/bin/${hostFileName(target)}`]);
  for (const page of ["readme.md", "changelog.md"]) checkLinks(page, zip.readAsText(`extension/${page}`));

  zip.extractAllTo(scratch);
  const host = join(scratch, "extension/bin", hostFileName(target));
  /** @type {import("../src/host/locate").HostManifest} */
  const { protocol, hosts } = JSON.parse(zip.readAsText("extension/bin/hosts.json"));
  checkHost(readFileSync(host), hosts, target, options);
  if (options["no-handshake"]) return console.log(`${basename(vsix)}: the contents are right. Its host was not run.`);

  if (target !== THIS_TARGET && !options.runner) {
    throw new Error(`Its host cannot run on ${THIS_TARGET}. Pass --runner or --no-handshake.`);
  }
  const { version } = JSON.parse(zip.readAsText("extension/package.json"));
  // The extension does the same, since a package that was made on Windows has no exec bit.
  chmodSync(host, 0o755);
  shakeHands(host, { protocol, version }, scratch, options);
  console.log(`${basename(vsix)}: the contents are right, and its host answers as ${version}, protocol ${protocol}.`);
}

/** @param {string} vsix */
function checkListed(vsix) {
  const list = join(dirname(vsix), CHECKSUMS_FILE);
  if (!existsSync(list)) throw new Error(`There is no ${CHECKSUMS_FILE} beside it.`);
  const lines = readFileSync(list, "utf8").split(/\r?\n/);
  if (!lines.includes(checksumLine(vsix))) throw new Error(`Its checksum is not in ${CHECKSUMS_FILE}.`);
}

/**
 * @param {string[]} names
 * @param {string[]} expected
 */
function checkContents(names, expected) {
  const absent = expected.filter((name) => !names.includes(name));
  if (absent.length > 0) throw new Error(`It lacks ${absent.join(", ")}.`);
  const extra = names.filter((name, at) => !expected.includes(name) || names.indexOf(name) !== at);
  if (extra.length > 0) throw new Error(`It should not hold ${extra.join(", ")}.`);
}

/**
 * The repository's other files are not in the package.
 * @param {string} page
 * @param {string} markdown
 */
function checkLinks(page, markdown) {
  const link = /\]\((?!https?:|#)([^)]+)\)/.exec(markdown)?.[1];
  if (link) throw new Error(`Its ${page} has a relative link, to ${link}.`);
}

/**
 * @param {Buffer} bytes
 * @param {import("../src/host/locate").HostManifest["hosts"]} hosts
 * @param {string} target
 * @param {Options} options
 */
function checkHost(bytes, [entry, ...others], target, { local }) {
  if (entry?.target !== target || entry.file !== hostFileName(target) || !entry.toolchain || others.length > 0) {
    throw new Error(`Its hosts.json does not describe exactly one host, for ${target}.`);
  }
  if (Number.isNaN(Date.parse(entry.builtAt))) throw new Error("Its hosts.json does not say when the host was built.");
  if (entry.sha256 !== sha256(bytes) || entry.size !== bytes.length) {
    throw new Error("Its host does not have the checksum and size in hosts.json.");
  }
  const executable = describeExecutable(bytes);
  if (executable.target !== target) throw new Error(`It is for ${target}, but its host is for ${executable.target}.`);
  if (executable.needs && !local) throw new Error(`Its host is not static: it needs ${executable.needs}.`);
}

/**
 * @param {string} host
 * @param {{ protocol: number, version: string }} expected
 * @param {string} scratch
 * @param {Options} options
 */
function shakeHands(host, expected, scratch, { runner }) {
  const configuration = { roots: [], settings: { user: { provider: "mock" }, workspace: {} } };
  const request = { jsonrpc: "2.0", id: 1, method: "initialize", params: { ...expected, editor: null, configuration } };
  const printed = execFileSync(runner ?? host, runner ? [host, "serve"] : ["serve"], {
    cwd: scratch,
    env: { ...process.env, HARNESS_HOME: join(scratch, "home") },
    input: `${JSON.stringify(request)}\n`,
    encoding: "utf8",
    stdio: "pipe",
    timeout: HANDSHAKE_TIMEOUT_MS,
  });
  const messages = printed.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  const { result, error } = messages.find(({ id }) => id === request.id) ?? { error: { message: "it did not answer" } };
  if (error) throw new Error(`The handshake failed: ${error.message}`);
  if (result.protocol !== expected.protocol || result.version !== expected.version) {
    throw new Error(`It is ${expected.version}, but its host is ${result.version}, protocol ${result.protocol}.`);
  }
}
