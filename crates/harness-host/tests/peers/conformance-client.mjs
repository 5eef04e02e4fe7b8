// What the MCP conformance suite runs for each scenario: the real host, with this script as its editor, its browser
// and a model that calls each tool once. The arguments are the host's path and the server's URL.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const [hostPath, url] = process.argv.slice(2);
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const scratch = mkdtempSync(join(tmpdir(), "conformance-"));
const workspace = join(scratch, "project");
mkdirSync(workspace);

function callsFor(tools) {
  if (context.toolCalls) return context.toolCalls.map((call) => ({ ...call, name: `mcp_s_${call.name}` }));
  const sample = ({ type }) => ({ number: 2, integer: 2, boolean: true })[type] ?? "text";
  return tools
    .filter(({ name }) => name.startsWith("mcp_"))
    .map(({ name, parameters: { required = [], properties } }) => ({
      name,
      arguments: Object.fromEntries(required.map((field) => [field, sample(properties[field])])),
    }));
}

const model = createServer(async (request, response) => {
  if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
  const { messages, tools } = await json(request);
  const results = messages.filter(({ role }) => role === "tool");
  for (const { content } of results) console.log(content);
  const tool_calls = (results.length > 0 ? [] : callsFor(tools.map((tool) => tool.function))).map((call, index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
  }));
  const choice = { message: { role: "assistant", content: "Done.", tool_calls }, finish_reason: "stop" };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ choices: [choice] }));
});
await once(model.listen(0, "127.0.0.1"), "listening");

const isLocal = (address) => ["localhost", "127.0.0.1"].includes(new URL(address).hostname);
async function browse(address) {
  if (!isLocal(address)) return false;
  const next = (await fetch(address, { redirect: "manual" })).headers.get("location");
  return next === null || browse(next);
}

const services = {
  "mcp/form": () => ({ action: "accept", content: {} }),
  "mcp/openUrl": ({ url }) => browse(url),
};
const host = spawn(hostPath, ["serve"], {
  env: { PATH: process.env.PATH, HOME: scratch, HARNESS_HOME: join(scratch, "home") },
  stdio: ["pipe", "pipe", "inherit"],
});
const write = (message) => host.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const waiting = new Map();
let status = {};
const ask = (method, params) =>
  new Promise((resolve, reject) => {
    waiting.set(method, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
    write({ id: method, method, params });
  });
createInterface({ input: host.stdout }).on("line", async (line) => {
  const { id, method, params, ...response } = JSON.parse(line);
  if (method === undefined) waiting.get(id)(response);
  else if (id !== undefined) write({ id, result: (await services[method]?.(params)) ?? null });
  else if (method === "mcp/changed") status = params.servers[0].status;
  else if (line.includes('"taskEnd"')) host.stdin.end();
});

const read = (path) => readFileSync(join(import.meta.dirname, "../../../../extension", path), "utf8");
const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  clientMetadataUrl: "https://conformance-test.local/client-metadata.json",
};
const user = {
  baseUrl: `http://127.0.0.1:${model.address().port}/v1`,
  model: "scripted",
  stream: false,
  "mcp.servers": { s: { url, oauth } },
};
await ask("initialize", {
  protocol: Number(read("src/generated/protocol.ts").match(/PROTOCOL_REVISION = (\d+)/)[1]),
  version: JSON.parse(read("package.json")).version,
  configuration: { roots: [workspace], settings: { user, workspace: {} } },
});
// The scenarios run side by side, so a start can take longer than a task would wait.
await ask("mcp/list", { start: true });
while (!["ready", "failed"].includes(status.kind)) await setTimeout(20);
await ask("permissions/setMode", { mode: "bypass" });
const { conversation } = await ask("conversation/open", { id: null });
await ask("conversation/send", { conversation, text: "Call each tool." });
const [code] = await once(host, "close");
rmSync(scratch, { recursive: true });
// Some scenarios would count a client that never connected as a pass.
process.exit(status.kind === "failed" ? 1 : code);
