// What the host asks of the editor on behalf of MCP servers.

import * as vscode from "vscode";
import { plainText } from "../format";
import type { AskMcpInput, OpenMcpUrl } from "../generated/protocol";
import type { ClientServices } from "../host/process";
import { inTurn } from "../inTurn";
import { fillForm } from "./form";

export type McpMethod = Extract<keyof ClientServices, `mcp/${string}` | `secrets/${string}Credentials`>;

export function mcpServices(secrets: vscode.SecretStorage): Pick<ClientServices, McpMethod> {
  // Servers ask at any time, and a second quick input would dismiss the first.
  const ask = inTurn();
  return {
    "mcp/input": (params) => ask(() => askInput(params)),
    "mcp/form": (params) => ask(() => fillForm(params)),
    "mcp/openUrl": (params) => ask(() => openUrl(params)),
    "secrets/mcpCredentials": async ({ url }) => (await secrets.get(`mcp:${url}`)) ?? null,
    "secrets/setMcpCredentials": async ({ url, credentials }) => {
      await (credentials === null ? secrets.delete(`mcp:${url}`) : secrets.store(`mcp:${url}`, credentials));
      return null;
    },
  };
}

async function askInput(input: AskMcpInput): Promise<string | null> {
  const { server, id, description, password, options } = input;
  const shared = { title: `MCP server ${server} needs ${id}`, ignoreFocusOut: true };
  const answer = await (options.length > 0
    ? vscode.window.showQuickPick(options, { ...shared, placeHolder: description })
    : vscode.window.showInputBox({ ...shared, prompt: plainText(description), password, value: input.default ?? "" }));
  return answer ?? null;
}

async function openUrl({ server, message, url }: OpenMcpUrl): Promise<boolean> {
  const address = new URL(url);
  if (!["http:", "https:"].includes(address.protocol)) throw new Error("Only http and https addresses are opened.");
  const isAgreed = await vscode.window.showInformationMessage(
    `Open ${address.host} for the MCP server ${plainText(server)}?`,
    { modal: true, detail: `${message}\n\n${address.href}` },
    "Open in Browser",
  );
  if (!isAgreed) return false;
  // In a remote window, the browser reaches the host's sign-in listener only through a forwarded port.
  const callback = address.searchParams.get("redirect_uri");
  if (callback?.startsWith("http://127.0.0.1:")) await vscode.env.asExternalUri(vscode.Uri.parse(callback));
  // A Uri would decode the query and break its signed values. VS Code opens a string as it is.
  return vscode.env.openExternal(address.href as unknown as vscode.Uri);
}
