import { test } from "vitest";
import { ScriptedModel } from "../kit/model";
import { AWKWARD } from "../kit/peers";
import { scratchFolder } from "../kit/scratch";
import { survey } from "../kit/survey";
import { Workbench } from "../kit/workbench";

test("the MCP chip, dialog and form", async () => {
  const workspace = scratchFolder({
    "AGENTS.md": "Use tabs.\n",
    ".mcp.json": JSON.stringify({ mcpServers: { tracker: AWKWARD } }),
  });
  const servers = { notes: AWKWARD, database: { command: "./no-such-server" }, wiki: { ...AWKWARD, disabled: true } };
  const settings = { "codingHarness.mcp.servers": servers };
  const code = await Workbench.open({ workspace, model: await ScriptedModel.start(), settings });
  await code.command("Coding Harness: Manage MCP Servers");
  await code.panel.getByText(/^\d+ tools$/).click();
  await survey(code, "mcp servers");
  await code.panel.getByRole("region", { name: "notes" }).getByText("Edit", { exact: true }).click();
  await survey(code, "mcp form");
  await code.button("Close").click();
  await survey(code, "mcp chip");
});
