import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { messageOf } from "../format";

/** `bin/hosts.json`, which describes the binaries beside it. */
export interface HostManifest {
  protocol: number;
  hosts: { target: string; file: string; sha256: string; size: number; toolchain: string; builtAt: string }[];
}

/** The program to run: the `hostPath` setting, then the bundled binary, then a name to look up on `PATH`. */
export async function locateHost(hostPath: string, binFolder: string): Promise<string> {
  if (hostPath) return configuredHost(hostPath);
  return existsSync(binFolder) ? bundledHost(binFolder) : "harness-host";
}

function configuredHost(hostPath: string): string {
  const path = hostPath.replace(/^~(?=[\\/])/, () => homedir());
  if (isAbsolute(path) && existsSync(path)) return path;
  const problem = isAbsolute(path) ? "does not exist" : "is not an absolute path";
  throw new Error(`The setting codingHarness.hostPath names ${hostPath}, which ${problem}. Correct it or clear it.`);
}

function damaged(cause: unknown): never {
  throw new Error(`This copy of Coding Harness is damaged (${messageOf(cause)}). Reinstall the extension.`);
}

async function bundledHost(binFolder: string): Promise<string> {
  const target = `${process.platform}-${process.arch}`;
  const { host, targets } = await readFile(join(binFolder, "hosts.json"), "utf8")
    .then((text) => {
      const { hosts }: HostManifest = JSON.parse(text);
      return { host: hosts.find((each) => each.target === target), targets: hosts.map((each) => each.target) };
    })
    .catch(damaged);
  // VS Code installs a VSIX for another platform without complaint.
  if (!host) {
    throw new Error(
      `This copy of Coding Harness is for ${targets.join(", ")}, but the workspace is on ${target}. ` +
        `Install the ${target} package, or set codingHarness.hostPath.`,
    );
  }
  const path = join(binFolder, host.file);
  const bytes = await readFile(path).catch(damaged);
  if (createHash("sha256").update(bytes).digest("hex") !== host.sha256) {
    damaged(`${host.file} does not match its checksum`);
  }
  // A VSIX that was packed on Windows carries no exec bit.
  if (process.platform !== "win32" && !((await stat(path)).mode & 0o100)) await chmod(path, 0o755);
  return path;
}
