// An MCP server whose one tool says as many bytes as it is asked for. It speaks stdio. With `--listen` it speaks
// Streamable HTTP instead, in JSON at /json and in events at /events, and the legacy transport, after a BOM, at /sse.
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const results = {
  initialize: () => ({ protocolVersion: "2025-03-26", capabilities: {}, serverInfo: { name: "large", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "say", inputSchema: {} }] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: "x".repeat(params.arguments.bytes) }] }),
};

function answer({ id, method, params }) {
  const unknown = { error: { code: -32601, message: "No such method." } };
  return JSON.stringify({ jsonrpc: "2.0", id, ...(results[method] ? { result: results[method](params) } : unknown) });
}

const EVENTS = { "content-type": "text/event-stream" };
let legacyStream;

async function serve(request, response) {
  if (request.url === "/sse") {
    legacyStream = response.writeHead(200, EVENTS);
    return legacyStream.write("\ufeffevent: endpoint\ndata: /legacy\n\n");
  }
  if (request.method !== "POST") return response.writeHead(405).end();
  const message = await json(request);
  if (message.id === undefined) return response.writeHead(202).end();
  if (request.url === "/json") return response.setHeader("content-type", "application/json").end(answer(message));
  if (request.url === "/events") return response.writeHead(200, EVENTS).end(`data: ${answer(message)}\n\n`);
  // A client must pass over the lines that it does not understand.
  legacyStream.write("x-ping: 1\nping\nretry: soon\nid: 1\nid: 2\n");
  legacyStream.write(`data: ${answer(message)}\n\n`);
  response.writeHead(202).end();
}

if (process.argv.includes("--listen")) {
  createServer(serve).listen(0);
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    if (message.id !== undefined) console.log(answer(message));
  }
}
