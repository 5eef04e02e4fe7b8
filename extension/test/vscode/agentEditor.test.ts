import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { manageAgents } from "../kit/agentEditor";
import { ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

test("a new agent is written only when saved, and then runs the next task", async () => {
  const workspace = scratchFolder();
  const model = await ScriptedModel.start();
  model.listed = ["scripted", "careful"];
  const code = await Workbench.open({ workspace, model });
  const form = await manageAgents(code, "New Agent");
  await code.enter("New Agent", "reviewer");

  await form.getByRole("heading", { name: "reviewer" }).waitFor();
  await form.locator('datalist option[value="careful"]').waitFor({ state: "attached" });
  await form.getByLabel("Model").fill("carefull");
  await form.getByText("does not list this model").waitFor();
  await form.getByLabel("Model").fill("careful");
  await form.getByLabel("Instructions").pressSequentially("Be brief.\nName the line.");
  await form.getByLabel("read", { exact: true }).check();
  await form.getByLabel("Window tokens").fill("20000");
  await form.getByRole("region", { name: "Budget" }).getByText("20,000").waitFor();
  const tools = await form.getByRole("region", { name: "Tools" }).getByRole("listitem").allInnerTexts();
  expect(tools).toContain("read_file");
  expect(tools).not.toContain("run_command");
  expect(existsSync(join(workspace, ".harness"))).toBe(false);

  await code.button("Save and use").click();
  await code.page.locator(".explorer-folders-view").getByText("reviewer.yaml").waitFor();
  await expect.poll(() => code.page.locator("iframe.webview").count()).toBe(1);
  await code.button("Stop using").waitFor();
  expect(readFileSync(join(workspace, ".harness/agents/reviewer.yaml"), "utf8")).toBe(`kind: Harness
name: reviewer
model:
  id: careful
instructions:
  agent: |-
    Be brief.
    Name the line.
tools:
  - read
compaction:
  maxContextWindowTokens: 20000
`);

  await code.command("View: Close All Editors");
  await code.openPanel();
  await code.button("careful").waitFor();
  await code.button("Context").click();
  await code.panel.getByText("of 20K tokens").waitFor();
  await code.button("Close").click();
  model.script([say("Fine.")]);
  await code.ask("Review this");
  await code.taskEnd(1);
  expect(model.requests[0]?.model).toBe("careful");
  expect(model.requests[0]?.messages[0]?.content).toContain("Be brief.\nName the line.");
});

test("a wrong agent is repaired in the form, with VS Code's undo and save, and keeps its comments", async () => {
  const file = "\uFEFF# Für alle.\r\nkind: Harness\r\nname:  fixer   # short\r\nloop:\r\n  maxIterations: 99\r\n";
  const workspace = scratchFolder({ ".harness/agents/fixer.yaml": file });
  const onDisk = (): string => readFileSync(join(workspace, ".harness/agents/fixer.yaml"), "utf8");
  const code = await Workbench.open({ workspace, model: await ScriptedModel.start() });
  const form = await manageAgents(code, "must be from 1 to 10");

  await form.getByRole("alert").getByText("must be from 1 to 10").waitFor();
  expect(await form.locator(".blamed").innerText()).toContain("maxIterations: 99");
  expect(await code.button("Use this agent").isDisabled()).toBe(true);

  const rounds = form.getByLabel("Rounds at most");
  await rounds.fill("4");
  await form.getByRole("region", { name: "Budget" }).waitFor();
  await code.page.locator(".tab.dirty").waitFor();
  await rounds.press("Control+z");
  await expect.poll(() => rounds.inputValue()).toBe("99");
  await code.page.locator(".tab.dirty").waitFor({ state: "detached" });
  expect(onDisk()).toBe(file);

  await rounds.fill("");
  await rounds.pressSequentially("10");
  await rounds.press("Control+s");
  await expect.poll(onDisk).toBe(file.replace("99", "10"));
});
