import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "./checksums.mjs";
import { EXTENSION, output } from "./repository.mjs";
import { hostFileName, THIS_TARGET } from "./targets.mjs";
import { defaultToolchain } from "./toolchain.mjs";

/**
 * @param {"dev" | "release"} profile
 * @returns {string} The binary's path, wherever Cargo is set up to put it.
 */
export function buildHost(profile, { command, env } = defaultToolchain()) {
  const options = ["--locked", "-p", "harness-host", "--profile", profile, "--message-format=json-render-diagnostics"];
  const messages = output("cargo", [...command, ...options], env).trim();
  return messages
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((message) => message.executable).executable;
}

/**
 * When the host was linked, unless `SOURCE_DATE_EPOCH` fixes the time for a reproducible build.
 * @param {string} host
 */
function buildTime(host) {
  const epoch = process.env.SOURCE_DATE_EPOCH;
  if (!epoch) return statSync(host).mtime.toISOString();
  if (!/^\d{1,11}$/.test(epoch))
    throw new Error(`SOURCE_DATE_EPOCH is "${epoch}". Give it in whole seconds since 1970.`);
  return new Date(Number(epoch) * 1000).toISOString();
}

/**
 * Makes `folder` hold a copy of the host and the `hosts.json` that vouches for it.
 * @param {string} host
 * @param {string} folder
 */
export async function stageHost(host, folder, target = THIS_TARGET) {
  const { transform } = await import("esbuild");
  const source = readFileSync(join(EXTENSION, "src/generated/protocol.ts"));
  const { code } = await transform(source, { loader: "ts" });
  const { PROTOCOL_REVISION } = await import(`data:text/javascript,${encodeURIComponent(code)}`);

  const bytes = readFileSync(host);
  const file = hostFileName(target);
  const toolchain = output("rustc", ["--version"]).trim();
  /** @type {import("../src/host/locate").HostManifest} */
  const manifest = {
    protocol: PROTOCOL_REVISION,
    hosts: [{ target, file, sha256: sha256(bytes), size: bytes.length, toolchain, builtAt: buildTime(host) }],
  };

  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, file), bytes, { mode: 0o755 });
  writeFileSync(join(folder, "hosts.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}
