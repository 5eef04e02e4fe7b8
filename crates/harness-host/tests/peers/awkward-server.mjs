// A stdio MCP server with bad manners. Its arguments are quirks: `stateless`, `mute`, `stubborn` and `many=N`.
// With LOG set, it appends to that file its process id and each method that it hears.
import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const quirks = process.argv.slice(2);
const stateless = quirks.includes("stateless");
const many = Number(quirks.find((quirk) => quirk.startsWith("many="))?.slice(5) ?? 0);
const log = (line) => process.env.LOG && appendFileSync(process.env.LOG, `${line}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (text) => ({ content: [{ type: "text", text }] });
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAA=";
let subscription;

const calls = {
  echo: ({ words }) => text(`echo: ${words}`),
  env: ({ names }) => text(names.map((name) => `${name}=${process.env[name] ?? "unset"}`).join(" ")),
  "a.b": () => text("the dotted one"),
  a_b: () => text("the plain one"),
  flood: () => text("é".repeat(500_000)),
  picture: () => ({ content: [{ type: "image", mimeType: "image/png", data: PNG }] }),
  refuse: () => ({ ...text("not today"), isError: true }),
  hang: () => undefined,
  write({ path, content }) {
    writeFileSync(path, content);
    return text("written");
  },
  crash() {
    console.error("out of luck");
    process.exit(7);
  },
  grow() {
    calls.grown = () => text("new");
    const _meta = { "io.modelcontextprotocol/subscriptionId": subscription };
    send({ method: "notifications/tools/list_changed", params: stateless ? { _meta } : {} });
    return text("grew");
  },
};
for (let n = 0; n < many; n++) calls[`report${n}`] = ({ year }) => text(`report ${n} of ${year}`);

function describe(name) {
  if (name === "hang") return { name };
  const properties = name.startsWith("report")
    ? { year: { type: "integer", description: `The year that ${name} covers. `.repeat(10) } }
    : { names: { type: "array" } };
  return { name, description: `Does ${name}.`, inputSchema: { properties }, annotations: { readOnlyHint: true } };
}

const about = { capabilities: { tools: { listChanged: true } }, serverInfo: { name: "awkward", version: "1" } };
const opening = stateless
  ? { "server/discover": () => ({ ...about, supportedVersions: ["2026-07-28"], ttlMs: 0, cacheScope: "private" }) }
  : { initialize: () => ({ ...about, protocolVersion: "2025-06-18" }) };
const methods = {
  ...opening,
  "tools/call": ({ name, arguments: given }) => calls[name](given),
  "tools/list"({ cursor }) {
    // The empty string is a cursor like any other.
    const names = Object.keys(calls);
    return cursor === ""
      ? { tools: names.slice(3).map(describe) }
      : { tools: names.slice(0, 4).map(describe), nextCursor: "" };
  },
  "subscriptions/listen"({ notifications }, id) {
    subscription = id;
    const _meta = { "io.modelcontextprotocol/subscriptionId": id };
    send({ method: "notifications/subscriptions/acknowledged", params: { notifications, _meta } });
  },
};

log(`pid ${process.pid}`);
console.log("This line is not JSON.");
console.log('{"level": "info", "text": "Nor is this one JSON-RPC."}');
if (quirks.includes("stubborn")) setInterval(() => {}, 1000);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  log(method);
  if (id === undefined || method === undefined || quirks.includes("mute")) continue;
  if (!methods[method]) {
    send({ id, error: { code: -32601, message: "No such method." } });
    continue;
  }
  const result = methods[method](params ?? {}, id);
  if (result) send({ id, result: stateless ? { resultType: "complete", ...result } : result });
}
