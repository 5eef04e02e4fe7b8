// code-server is VS Code with a real extension host, served to a browser.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const PACKAGE = "code-server=4.114";
const PREFIX = process.env.CODE_SERVER_PREFIX ?? join(homedir(), ".cache", "coding-harness", "code-server");
// Not `bin/code-server`: that wrapper takes Node from PATH and splits arguments on spaces.
const NODE = join(PREFIX, "bin", "node");
const ENTRY = join(PREFIX, "share", "code-server", "out", "node", "entry.js");

export function installCodeServer(): void {
  if (existsSync(ENTRY)) return;
  try {
    const args = [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      PREFIX,
      "--override-channels",
      "-c",
      "conda-forge",
      PACKAGE,
    ];
    execFileSync("micromamba", args, { stdio: "inherit" });
  } catch (cause) {
    throw new Error(
      `These tests need ${PACKAGE} from conda-forge. Put micromamba on PATH so that they can install it, ` +
        "or set CODE_SERVER_PREFIX to a conda environment that has it.",
      { cause },
    );
  }
}

/** Keeps all of VS Code's and the host's state in `home`, and the developer's keys out. */
function isolated(home: string): { args: string[]; env: NodeJS.ProcessEnv } {
  const folders = ["--user-data-dir", join(home, "data"), "--extensions-dir", join(home, "extensions")];
  return {
    args: [ENTRY, "--config", join(home, "config.yaml"), ...folders],
    env: { PATH: process.env.PATH, HOME: home, HARNESS_HOME: join(home, "harness"), EXTENSIONS_GALLERY: "{}" },
  };
}

export async function installExtension(home: string, vsix: string): Promise<void> {
  const { args, env } = isolated(home);
  await promisify(execFile)(NODE, [...args, "--install-extension", vsix], { env });
}

export function startCodeServer(home: string, askForTrust: boolean): { url: Promise<string>; stop(): Promise<void> } {
  const { args, env } = isolated(home);
  args.push("--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check");
  args.push(
    "--disable-getting-started-override",
    "--disable-proxy",
    ...(askForTrust ? [] : ["--disable-workspace-trust"]),
  );
  const server = spawn(NODE, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(server, "exit");
  const stop = async (): Promise<void> => {
    // Its process group holds the extension host too.
    if (server.pid && server.exitCode === null) process.kill(-server.pid, "SIGKILL");
    await exited;
  };
  const url = new Promise<string>((resolve, reject) => {
    let printed = "";
    const read = (chunk: Buffer): void => {
      printed += chunk;
      const found = /listening on (http:\S+)\s/.exec(printed)?.[1];
      if (found) resolve(found);
    };
    server.stdout.on("data", read);
    server.stderr.on("data", read);
    exited.then(() => reject(new Error(`code-server ended:\n${printed}`)), reject);
  });
  return { url, stop };
}
