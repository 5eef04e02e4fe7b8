// Prints what the extension adds to a window's start, step by step, outside VS Code.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { compileFunction } from "node:vm";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { PROTOCOL_REVISION } from "../../src/generated/protocol";
import { locateHost } from "../../src/host/locate";
import { HostProcess } from "../../src/host/process";
import { bundle } from "../../tools/bundle.mjs";
import { buildHost, stageHost } from "../../tools/host.mjs";
import { scratchFolder } from "../kit/scratch";

test("activation: the script, the checksum and the host's first answer", async () => {
  const folder = scratchFolder();
  await bundle(join(folder, "dist"), { minify: true });
  await stageHost(resolve(process.env.HARNESS_HOST ?? buildHost("release")), join(folder, "bin"));
  process.env.HARNESS_HOME = scratchFolder();
  const settings = { user: { provider: "mock" }, workspace: {} };
  const configuration = { roots: [scratchFolder()], settings, proxy: { url: "", noProxy: [] }, keepModels: true };

  const start = performance.now();
  compileFunction(readFileSync(join(folder, "dist/extension.js"), "utf8"));
  const compiled = performance.now();
  const program = await locateHost("", join(folder, "bin"));
  const checked = performance.now();
  const host = new HostProcess(program, { services: {}, onEvent: () => {}, onMcpChange: () => {}, log: () => {} });
  const answer = await host.request("initialize", {
    protocol: PROTOCOL_REVISION,
    version,
    editor: null,
    configuration,
  });
  const ready = performance.now();
  await host.stop();

  console.log({ compileScriptMs: compiled - start, checksumMs: checked - compiled, hostReadyMs: ready - checked });
  expect(answer.configured.problems).toEqual([]);
});
