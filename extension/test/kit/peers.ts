// The MCP servers that the host's own tests use.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { installPackages, ROOT } from "../../tools/repository.mjs";

const PEERS = join(ROOT, "crates/harness-host/tests/peers");

export const AWKWARD = { command: process.execPath, args: [join(PEERS, "awkward-server.mjs")] };

export function everything(): typeof AWKWARD {
  installPackages(PEERS);
  const script = join(PEERS, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  return { command: process.execPath, args: [script, "stdio"] };
}

/** Starts a loopback server that wants a sign-in, and returns its MCP URL. */
export async function startGuardedServer(): Promise<string> {
  const server = spawn(process.execPath, [join(PEERS, "oauth-server.mjs")], { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void server.kill());
  const [origin] = await once(createInterface({ input: server.stdout }), "line");
  return `${origin}/mcp`;
}
