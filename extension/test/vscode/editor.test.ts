import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, edit, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

test("the host sees unsaved text, diagnostics and what the user saves, and opens files, in a folder opened through a link", async () => {
  const folder = scratchFolder({ "real/notes.txt": "saved\n", "real/broken.json": '{\n  "a": 1\n  "b": 2\n}\n' });
  const workspace = join(folder, "link");
  symlinkSync(join(folder, "real"), workspace);
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  await code.openFile("notes.txt");
  await code.page.keyboard.type("typed ");
  await code.page.locator(".tab.dirty").waitFor();
  await code.openPanel();

  model.script(
    [edit("notes.txt", "saved", "edited")],
    [call("open_file", { path: "broken.json", line: 3 })],
    [say("Opened.")],
  );
  await code.ask("Edit my notes");
  await code.button("Save and continue").click({ trial: true });
  expect(readFileSync(join(workspace, "notes.txt"), "utf8")).toBe("saved\n");
  await code.button("Save and continue").click();
  await code.button("Apply").click();
  await code.taskEnd(1);
  expect(readFileSync(join(workspace, "notes.txt"), "utf8")).toBe("typed edited\n");

  await code.page.locator('.monaco-editor[data-uri$="link/broken.json"] .squiggly-error').waitFor();
  model.script([call("get_diagnostics", { path: "broken.json" })], [say("A comma is missing.")]);
  await code.ask("What is wrong?");
  await code.taskEnd(2);
  expect(model.lastMessage()).toMatch(/broken\.json:3.*Expected comma/);

  const command = "echo 7 >> broken.json; echo Waiting; until grep -q mine notes.txt; do sleep 0.05; done";
  model.script([call("run_command", { command })], [say("Added.")]);
  await code.ask("Add a line");
  await code.button("Run").click();
  await code.panel.locator(".output.live", { hasText: "Waiting" }).waitFor();
  await code.openFile("broken.json");
  await code.page.locator(".editor-instance .view-line").getByText("7", { exact: true }).waitFor();
  await code.page.keyboard.press("Control+Home");
  await code.page.keyboard.type(" ");
  await code.page.keyboard.press("Control+s");
  await code.page.locator(".tab.dirty").waitFor({ state: "detached" });
  await code.openFile("notes.txt");
  await code.page.keyboard.type("mine ");
  await code.page.keyboard.press("Control+s");
  expect(await code.taskEnd(3)).toMatch(/^broken\.json\s+\+1\s+Review changes/);
});

test("an edit lands in the second root, and Ctrl+Z takes it back", async () => {
  const folder = scratchFolder({
    "one/a.txt": "a\n",
    "two/b.txt": "before\n",
    "both.code-workspace": JSON.stringify({ folders: [{ path: "one" }, { path: "two" }] }),
  });
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace: join(folder, "both.code-workspace"), model });
  await code.openFile("b.txt");
  await code.openPanel();
  model.script([edit(join(folder, "two/b.txt"), "before", "after")], [say("Edited.")]);
  await code.ask("Edit b.txt");
  await code.button("Apply").click();
  const editor = code.page.locator('.monaco-editor[data-uri$="b.txt"]');
  await editor.getByText("after").click();
  await code.page.keyboard.press("Control+z");
  await editor.getByText("before").waitFor();
});

test("an edit's new errors, symbols and the user's encoding come from the editor", async () => {
  const workspace = scratchFolder({ "a.css": ":root {\n  --ink: red;\n}\np {\n  color: var(--ink);\n}\n" });
  writeFileSync(join(workspace, "guide.md"), "# Palette\n");
  writeFileSync(join(workspace, "old.txt"), Buffer.from("caf\xe9\n", "latin1"));
  const model = await ScriptedModel.start();
  const settings = { "files.encoding": "windows1252", "codingHarness.editPolicy": "auto" };
  const code = await Workbench.open({ workspace, model, settings });
  // The heading's breadcrumb and the colour swatch show that the language servers are up.
  await code.openFile("guide.md");
  await code.page.locator(".breadcrumbs-control").getByText("# Palette").waitFor();
  await code.openFile("a.css");
  await code.page.locator(".colorpicker-color-decoration").first().waitFor();
  await code.openPanel();
  model.script(
    [call("find_symbol", { name: "--ink", path: "a.css", line: 5 })],
    [call("find_symbol", { name: "--ink", path: "a.css", references: true })],
    [call("find_symbol", { name: "Palette" })],
    [edit("old.txt", "café", "thé")],
    [edit("a.css", "color:", "color")],
    [say("Done.")],
  );
  await code.ask("Go");
  await code.taskEnd(1);
  expect(model.requests.slice(1, 4).map(({ messages }) => messages.at(-1)?.content)).toEqual([
    "a.css:2:3: --ink: red;",
    "a.css:2:3: --ink: red;\na.css:5:14: color: var(--ink);",
    "guide.md:1:1: string # Palette",
  ]);
  expect(readFileSync(join(workspace, "old.txt"), "latin1")).toBe("th\xe9\n");
  expect(model.lastMessage()).toMatch(/New errors.*a\.css:5/);
});
