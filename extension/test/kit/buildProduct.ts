import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import type { TestProject } from "vitest/node";
import { buildHost } from "../../tools/host.mjs";
import { EXTENSION } from "../../tools/repository.mjs";
import { installCodeServer } from "./codeServer";

declare module "vitest" {
  interface ProvidedContext {
    host: string;
    vsix: string;
  }
}

/** Builds the VSIX once for all tests, around a debug host or the one that `HARNESS_HOST` names. */
export default function setup(project: TestProject): void {
  installCodeServer();
  const host = resolve(process.env.HARNESS_HOST ?? buildHost("dev"));
  const vsix = join(EXTENSION, "test-results", "coding-harness.vsix");
  execFileSync(process.execPath, [join(EXTENSION, "tools/package.mjs"), "--host", host, "--out", vsix], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  project.provide("host", host);
  project.provide("vsix", vsix);
}
