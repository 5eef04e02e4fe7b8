// biome-ignore-all lint/suspicious/noTemplateCurlyInString: They are the host's placeholders.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { serve } from "../kit/loopback";
import { call, ScriptedModel, say } from "../kit/model";
import { AWKWARD, everything, startGuardedServer } from "../kit/peers";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

function inRow(code: Workbench, server: string, text: string): Locator {
  return code.panel.getByRole("dialog").getByRole("region", { name: server }).getByText(text, { exact: true });
}

function modalButton(code: Workbench, name: string): Locator {
  return code.page.locator(".monaco-dialog-box").getByRole("button", { name, exact: true });
}

test("a server is added, used with a prompted input, moved to the workspace, disabled and removed", async () => {
  const workspace = scratchFolder({ ".vscode/settings.json": "{}" });
  const written = (): unknown => JSON.parse(readFileSync(join(workspace, ".vscode/settings.json"), "utf8"));
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  await code.command("Coding Harness: Manage MCP Servers");
  await code.button("Add server").click();
  await code.panel.getByLabel("Name").fill("local");
  await code.panel.getByLabel("Command", { exact: true }).fill(AWKWARD.command);
  await code.panel.getByLabel("Arguments").fill(AWKWARD.args.join("\n"));
  await code.panel.getByLabel("Environment").fill("TOKEN");
  await code.button("Save").click();
  await code.panel.getByRole("alert").getByText("NAME=value").waitFor();
  await code.panel.getByLabel("Environment").fill("TOKEN=${input:token}\nCOLOUR=a=b");
  await code.button("Save").click();
  await inRow(code, "local", "Waiting for you").waitFor();
  await code.enter("MCP server local needs token", "open-sesame");
  await inRow(code, "local", "Connected").waitFor();
  await code.button("Close").click();

  model.script([call("mcp_local_env", { names: ["COLOUR"] })], [say("Done.")]);
  await code.ask("Look");
  await code.button("Allow").click();
  await code.taskEnd(1);
  expect(model.lastMessage()).toContain("COLOUR=a=b");

  await code.button("mcp: 1").click();
  await inRow(code, "local", "Edit").click();
  await code.panel.getByLabel("Save in").selectOption("Workspace settings");
  await code.button("Save").click();
  await inRow(code, "local", "Not accepted").waitFor();
  const local = { ...AWKWARD, env: { TOKEN: "${input:token}", COLOUR: "a=b" } };
  expect(written()).toEqual({ "codingHarness.mcp.servers": { local } });
  await inRow(code, "local", "Disable").click();
  await inRow(code, "local", "Enable").waitFor();
  expect(written()).toEqual({ "codingHarness.mcp.servers": { local: { ...local, disabled: true } } });
  await inRow(code, "local", "Remove").click();
  await inRow(code, "local", "Yes, remove it").click();
  await code.panel.getByText("There are none yet").waitFor();
  expect(written()).toEqual({});
});

test("a project's server starts once accepted, and its form and its link are answered", async () => {
  const workspace = scratchFolder({ ".mcp.json": JSON.stringify({ mcpServers: { all: everything() } }) });
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  await code.openPanel();
  await code.button("mcp: 0/1").click();
  await inRow(code, "all", "Open").waitFor();
  expect(await inRow(code, "all", "Edit").count()).toBe(0);
  await inRow(code, "all", "Review").click();
  await code.button("Accept").click();
  await code.button("mcp: 1").waitFor();
  await code.command("Coding Harness: Reload MCP Servers");
  await inRow(code, "all", "Connected").waitFor();
  await code.button("Close").click();

  model.script([call("mcp_all_trigger-elicitation-request", {})], [say("Done.")]);
  await code.ask("Ask me");
  await code.button("Allow").click();
  await modalButton(code, "Answer").click();
  const openField = async (title: string): Promise<Locator> => {
    await code.quickInputTitled("Answer the MCP server all");
    await code.pick(title);
    return code.quickInputTitled(`all: ${title}`);
  };
  await openField("String");
  await code.enter("all: String", "Åsa");
  await openField("Integer");
  await code.enter("all: Integer", "7");
  await openField("Boolean");
  await code.pick("No");
  await openField("Titled Single Select Enum");
  await code.pick("Wonder Woman");
  const fish = await openField("Titled Multiple Select Enum");
  await fish.getByText("Trout").click();
  await fish.getByRole("button", { name: "OK" }).click();
  await (await code.quickInputTitled("Answer the MCP server all")).getByRole("option", { name: "Send" }).click();
  await code.taskEnd(1);
  const [, raw = ""] = JSON.parse(model.lastMessage()).split("Raw result:");
  expect(JSON.parse(raw).content).toMatchObject({
    name: "Åsa",
    integer: 7,
    check: false,
    titledSingleSelectEnum: "hero-3",
    titledMultipleSelectEnum: ["fish-1", "fish-3"],
  });

  const url = `${await serve((_, response) => response.end())}/pay?sum=1%262`;
  const visit = (): object[] => [call("mcp_all_trigger-url-elicitation", { url, message: "Pay here." })];
  model.script(visit(), visit(), [say("Paid.")]);
  await code.ask("Pay");
  await code.button("Allow").click();
  await code.page.locator(".monaco-dialog-box").getByText(url).waitFor();
  await modalButton(code, "Cancel").click();
  await code.button("Allow").click();
  expect(model.lastMessage()).toContain("declined");
  expect(code.page.context().pages()).toHaveLength(1);
  await Promise.all([code.page.context().waitForEvent("page"), modalButton(code, "Open in Browser").click()]);
  await code.taskEnd(2);
  expect(model.lastMessage()).toContain("completed");
});

test("a sign-in opens only when agreed to, and is kept for the next host until Sign out", async () => {
  const url = await startGuardedServer();
  const workspace = scratchFolder();
  const settings = { "codingHarness.mcp.servers": { guarded: { url } } };
  const code = await Workbench.open({ workspace, model: await ScriptedModel.start(), settings });
  await code.command("Coding Harness: Manage MCP Servers");
  await modalButton(code, "Cancel").click();
  await inRow(code, "guarded", "Failed").waitFor();
  expect(code.page.context().pages()).toHaveLength(1);

  await code.button("Reload").click();
  const start = url.replace("/mcp", "/authorize?");
  const shown = await code.page.locator(".monaco-dialog-box").getByText(start).innerText();
  const [tab] = await Promise.all([
    code.page.context().waitForEvent("page"),
    modalButton(code, "Open in Browser").click(),
  ]);
  // code-server swaps any loopback address for its own port proxy, so the tab is sent on to the address shown.
  await tab.waitForLoadState();
  await tab.goto(shown.slice(shown.indexOf(start)));
  await tab.close();
  await inRow(code, "guarded", "Connected").waitFor();

  await code.reload();
  await code.command("Coding Harness: Manage MCP Servers");
  await inRow(code, "guarded", "Sign out").click();
  await inRow(code, "guarded", "Not started").waitFor();
  await code.button("Reload").click();
  await modalButton(code, "Open in Browser").waitFor();
});
