// An MCP server that is its own authorization server. It prints its URL. Its sign-in page agrees at once, and its
// tool `expire` makes the access token stale.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

let serial = 0;
let valid;

function answer({ method, params }) {
  if (method === "initialize")
    return {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "guarded", version: "1" },
    };
  if (method === "tools/list") return { tools: ["whoami", "expire"].map((name) => ({ name, inputSchema: {} })) };
  if (method !== "tools/call") return undefined;
  if (params.name === "expire") valid = undefined;
  return { content: [{ type: "text", text: `grant number ${serial}` }] };
}

const server = createServer(async (request, response) => {
  const origin = `http://${request.headers.host}`;
  const url = new URL(request.url, origin);
  const body = await text(request);
  const json = (value) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
  switch (url.pathname) {
    case "/resource":
      return json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    case "/.well-known/oauth-authorization-server":
      return json({
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    case "/register":
      return json({ ...JSON.parse(body), client_id: "client" });
    case "/authorize": {
      const query = new URLSearchParams({ code: "code", state: url.searchParams.get("state") });
      return response.writeHead(302, { location: `${url.searchParams.get("redirect_uri")}?${query}` }).end();
    }
    case "/token":
      valid = `access-token-${++serial}`;
      return json({ access_token: valid, refresh_token: "refresh-token", token_type: "Bearer", expires_in: 3600 });
    case "/mcp": {
      if (!valid || request.headers.authorization !== `Bearer ${valid}`)
        return response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${origin}/resource"` }).end();
      if (request.method !== "POST") return response.writeHead(405).end();
      const message = JSON.parse(body);
      if (message.id === undefined) return response.writeHead(202).end();
      const result = answer(message);
      return json({
        jsonrpc: "2.0",
        id: message.id,
        ...(result ? { result } : { error: { code: -32601, message: "No." } }),
      });
    }
    default:
      return response.writeHead(404).end();
  }
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
