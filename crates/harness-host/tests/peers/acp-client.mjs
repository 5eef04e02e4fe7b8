// The official ACP client. It starts the agent named by its arguments, approves one task, loads the session again,
// and prints what it saw as JSON.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

const [program, ...args] = process.argv.slice(2);
const host = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const asked = [];
const updates = [];

const seen = await client({ name: "test" })
  .onNotification("session/update", ({ params }) => {
    updates.push(params.update.sessionUpdate);
  })
  .onRequest("session/request_permission", ({ params }) => {
    asked.push(params.toolCall.content);
    const { optionId } = params.options.find((option) => option.kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  })
  .connectWith(ndJsonStream(Writable.toWeb(host.stdin), Readable.toWeb(host.stdout)), async (agent) => {
    const workspace = { cwd: process.cwd(), mcpServers: [] };
    await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
    const { sessionId } = await agent.request("session/new", workspace);
    const prompt = [{ type: "text", text: "Make the edit." }];
    const { stopReason } = await agent.request("session/prompt", { sessionId, prompt });
    const live = updates.splice(0);
    const { sessions } = await agent.request("session/list", { cwd: workspace.cwd });
    await agent.request("session/load", { sessionId, ...workspace });
    return { asked, stopReason, live, titles: sessions.map((session) => session.title), replayed: updates };
  });

console.log(JSON.stringify(seen));
host.stdin.end();
