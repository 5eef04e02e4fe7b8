import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

test("the user applies one hunk, edits a proposal, allows a command for good and stops a background one", async () => {
  const middle = "same\n".repeat(20);
  const workspace = scratchFolder({ "a.txt": `top\n${middle}end\n` });
  const read = (name: string): string => readFileSync(join(workspace, name), "utf8");
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  const touch = (): object => call("run_command", { command: "touch made.txt" });
  model.script(
    [call("replace_in_file", { path: "a.txt", old_text: `top\n${middle}end`, new_text: `TOP\n${middle}END` })],
    [call("create_file", { path: "b.txt", content: "theirs é\n" })],
    [touch()],
    [touch()],
    [call("run_command", { command: "sleep 600", background: true })],
    [say("Done.")],
  );
  await code.openPanel();
  await code.ask("Go");
  await code.panel.getByLabel("Change 1").uncheck();
  await code.button("Apply 1 of 2").click();

  await code.panel.getByRole("region", { name: "create a file" }).getByText("Edit").click();
  await code.page.locator(".editor.modified").getByText("theirs").click();
  await code.page.keyboard.press("Home");
  await code.page.keyboard.type("not ");
  await code.button("Apply my version").waitFor();
  await code.page.getByRole("button", { name: "Apply Proposed Change" }).click();
  await code.page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });

  await code.panel.getByRole("region", { name: "run a command" }).getByText("Always allow").click();
  await code.panel.getByLabel("project's rules").check();
  await code.button("Run and remember").click();
  await code.panel
    .getByRole("img", { name: /^Allowed by rule 1/ })
    .last()
    .waitFor();
  await code.panel.locator(".approval", { hasText: "sleep 600" }).getByRole("button", { name: "Run" }).click();
  await code.taskEnd(1);
  await code.button("Stop sleep 600").click();
  await code.button("Stop sleep 600").waitFor({ state: "hidden" });

  expect(read("a.txt")).toBe(`top\n${middle}END\n`);
  expect(read("b.txt")).toBe("not theirs é\n");
  expect(read(".harness/permissions.json")).toContain("touch made.txt");
});

test("a project's mode needs accepting, the user's own wins, a broken rules file opens at its line, and schemas check both files", async () => {
  const rules = ".harness/permissions.json";
  const workspace = scratchFolder({ [rules]: '// Ours.\n{ "defaultMode": "accept_edits", }\n' });
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  await code.openPanel();
  await code.button("Ask").waitFor();
  await code.button("Review").click();
  await code.button("Accept").click();
  await code.button("Close").click();
  await code.button("Accept edits from the project").click();
  await code.quickInputTitled("Mode");
  await code.pick("Bypass");
  await code.button("Bypass").click();
  await code.quickInputTitled("Mode");
  await code.pick("Workspace default (Accept edits)");
  await code.button("Accept edits from the project").waitFor();

  // Only the host knows that there is no such tool, so the marker is not the schema's.
  writeFileSync(join(workspace, rules), '// Ours.\n{ "rules": [\n  { "effect": "deny", "tool": "edti" }] }\n');
  await code.ask("Go");
  const marker = code.page.locator('.monaco-editor[data-uri$="permissions.json"] .squiggly-error');
  await marker.first().waitFor();
  await code.page.locator(".statusbar", { hasText: "Ln 3," }).waitFor();
  expect(model.requests).toEqual([]);
  writeFileSync(join(workspace, rules), '// Ours.\n{ "rules": [] }\n');
  await expect.poll(() => marker.count()).toBe(0);

  await code.command("Coding Harness: Choose Mode");
  await (await code.quickInputTitled("Mode")).getByText("Permission Rules").click();
  await code.quickInputTitled("Permission Rules");
  await code.pick("My rules");
  await code.page.locator('.monaco-editor[data-uri^="untitled:"]').getByText('"rules"').waitFor();

  // The host stops at a file's first mistake, so each second one is the schema's finding.
  writeFileSync(join(workspace, rules), '// Ours.\n{ "mode": 1, "roles": [], }\n');
  writeFileSync(join(workspace, ".harness/hooks.json"), '// Ours.\n{ "hooks": { "Start": [], "Halt": [], } }\n');
  await code.openFile("hooks.json");
  await code.command("View: Focus Problems (Errors, Warnings, Infos)");
  const problems = code.page.locator(".markers-panel");
  for (const key of ["roles", "Halt"]) await problems.getByText(`Property ${key} is not allowed`).waitFor();
  expect(await problems.innerText()).not.toMatch(/comma|Comments/);
});

test("a fetch asks for its host, and the page reaches the model as Markdown", async () => {
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<h1>Guide</h1>"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace: scratchFolder(), model });
  model.script([call("web_fetch", { url: `http://${host}/guide` })], [say("Done.")]);
  await code.openPanel();
  await code.ask("Go");
  const card = code.panel.getByRole("region", { name: "fetch a web page" });
  await card.getByText(`An approval covers ${host}`).waitFor();
  await card.getByRole("button", { name: "Fetch" }).click();
  await code.taskEnd(1);
  expect(JSON.stringify(model.requests.at(-1))).toContain("# Guide");
});
