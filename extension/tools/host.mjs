import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXTENSION, output } from "./repository.mjs";

/** This platform, as VS Code names it. */
export const TARGET = `${process.platform}-${process.arch}`;

/**
 * @param {"dev" | "release"} profile
 * @returns {string} The binary's path, wherever Cargo is set up to put it.
 */
export function buildHost(profile) {
  const args = [
    "build",
    "--locked",
    "-p",
    "harness-host",
    "--profile",
    profile,
    "--message-format=json-render-diagnostics",
  ];
  const messages = output("cargo", args).trim().split("\n");
  return messages.map((line) => JSON.parse(line)).findLast((message) => message.executable).executable;
}

/**
 * Makes `folder` hold a copy of the host and the `hosts.json` that vouches for it.
 * @param {string} host
 * @param {string} folder
 */
export async function stageHost(host, folder) {
  const { transform } = await import("esbuild");
  const source = readFileSync(join(EXTENSION, "src/generated/protocol.ts"));
  const { code } = await transform(source, { loader: "ts" });
  const { PROTOCOL_REVISION } = await import(`data:text/javascript,${encodeURIComponent(code)}`);

  const bytes = readFileSync(host);
  const file = process.platform === "win32" ? "harness-host.exe" : "harness-host";
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  const toolchain = output("rustc", ["--version"]).trim();
  /** @type {import("../src/host/locate").HostManifest} */
  const manifest = {
    protocol: PROTOCOL_REVISION,
    hosts: [{ target: TARGET, file, sha256, size: bytes.length, toolchain }],
  };

  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, file), bytes, { mode: 0o755 });
  writeFileSync(join(folder, "hosts.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}
