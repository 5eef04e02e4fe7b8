import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { ROOT } from "../../tools/repository.mjs";
import { edit, gate, ScriptedModel, say, think } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

const BEFORE = 'def greet():\n    return "hello"\n';

test("the installed package takes a key, streams, and changes a file only on Apply", async () => {
  const model = await ScriptedModel.start();
  const workspace = scratchFolder({ "greet.py": BEFORE });
  const onDisk = (): string => readFileSync(join(workspace, "greet.py"), "utf8");
  const code = await Workbench.open({ workspace, model });
  const { page, panel } = code;

  await code.command("Coding Harness: Set API Key");
  await code.enter(`API key for ${new URL(model.baseUrl).origin}`, "dummy-key-41c7");
  await code.toast("API key saved").waitFor();
  await code.openFile("greet.py");
  await code.openPanel();

  const rest = gate();
  model.script([
    think("It is in greet.py."),
    say("I will **change** "),
    rest.opened,
    say("it."),
    edit("greet.py", "hello", "howdy"),
  ]);
  await code.ask("Change the greeting");
  await panel.locator(".answer strong", { hasText: "change" }).waitFor();
  await panel.locator(".thinking").waitFor();
  await code.button("Stop").waitFor();
  expect(model.requests[0]).toMatchObject({ authorization: "Bearer dummy-key-41c7", model: "scripted" });
  rest.open();

  await panel.locator(".approval tr.added", { hasText: "howdy" }).waitFor();
  await code.button("Open in diff editor").click();
  await page.locator(".monaco-diff-editor .modified .view-line", { hasText: "howdy" }).waitFor();
  model.script([edit("greet.py", "hello", "good day")]);
  await code.button("Reject with a note").click();
  await panel.getByLabel("Note for the model").fill("Be more formal");
  await code.button("Reject").click();

  await panel.locator(".approval tr.added", { hasText: "good day" }).waitFor();
  await page.locator(".tab", { hasText: "proposed" }).waitFor({ state: "detached" });
  expect(onDisk()).toBe(BEFORE);
  expect(model.lastMessage()).toContain("Be more formal");
  model.script([say("It is formal now.")]);
  await code.button("Apply").click();
  expect(await code.taskEnd(1)).toMatch(/greet\.py\s+\+1\s+−1\s.*Done/s);
  expect(onDisk()).toBe(BEFORE.replace("hello", "good day"));

  const changedLine = page.locator(".editor-instance .view-line", { hasText: "good day" });
  await changedLine.click();
  await page.keyboard.press("ControlOrMeta+z");
  await page.locator(".editor-instance .view-line", { hasText: "hello" }).waitFor();
  await code.command("File: Revert File");
  await changedLine.waitFor();

  await code.reload();
  await code.openPanel();
  await panel.getByText("It is formal now.").waitFor();
  await panel.locator(".task-end").getByRole("button", { name: "Modified greet.py" }).click();
  await page.locator(".monaco-diff-editor .modified .view-line", { hasText: "good day" }).waitFor();

  model.script([say("This never"), gate().opened]);
  await code.ask("Go on");
  await panel.getByText("This never").waitFor();
  expect(model.requests.at(-1)?.authorization).toBe("Bearer dummy-key-41c7");
  await code.button("Stop").click();
  expect(await code.taskEnd(2)).toContain("Stopped");

  await code.command("Coding Harness: New Task");
  await panel.getByText("What shall we work on?").waitFor();
});

test("development mode opens the playground, where the offline planner needs no settings", async () => {
  const configuration = (name: string): string =>
    readFileSync(join(ROOT, ".vscode", name), "utf8").replace(/\$\{workspaceFolder\}/g, ROOT);
  const [launch] = JSON.parse(configuration("launch.json")).configurations;
  const task = JSON.parse(configuration("tasks.json")).tasks.find(
    ({ label }: { label: string }) => label === launch.preLaunchTask,
  );
  execFileSync(task.command, [...task.args, "--host", inject("host")], { cwd: ROOT });
  const [flag, workspace] = launch.args;

  const model = await ScriptedModel.start();
  const settings = { "codingHarness.model": undefined };
  const code = await Workbench.open({ workspace, model, settings, developmentPath: flag.split("=")[1] });
  await code.openPanel();
  await code.button("Try the Offline Planner").click();
  await code.button("List the files").click();
  await code.button("Send").click();
  expect(await code.taskEnd(1)).toContain("Done");
  await code.panel.locator(".tool.done .row").click();
  expect(await code.panel.locator(".output").first().innerText()).toContain("expenses.py");

  await code.ask("create a python script called unwanted.py that prints fibonacci");
  await code.button("Reject").click();
  await code.taskEnd(2);
  expect(existsSync(join(workspace, "unwanted.py"))).toBe(false);
  expect(model.requests).toEqual([]);
});
