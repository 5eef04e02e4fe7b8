import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test, vi } from "vitest";
import { WAIT_MS } from "../kit/chromium";
import { call, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

test("a card waits through another conversation and a reload, and chats are found, renamed, moved and deleted", async () => {
  const workspace = scratchFolder();
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  const row = (name: RegExp): Locator => code.page.getByRole("treeitem", { name });
  await code.openPanel();
  await code.command("Coding Harness: Refresh Sessions");
  await code.page.getByText("no conversations yet").waitFor();
  model.script([call("create_file", { path: "a.txt", content: "a\n" })], [say("A quince.")], [say("Created.")]);
  await code.ask("Make a file");
  await code.button("Apply").waitFor();
  await code.command("Coding Harness: New Task");
  await code.button("Apply").waitFor({ state: "hidden" });
  await code.ask("Name a fruit");
  await code.taskEnd(1);
  await row(/Make a file.*waiting for you/s).waitFor();

  await code.reload();
  await code.panel.getByText("A quince.").waitFor();
  await code.toast("Another conversation is waiting").getByRole("button", { name: "Review" }).click();
  await code.button("Apply").click();
  await code.panel.getByText("Created.").waitFor();
  expect(existsSync(join(workspace, "a.txt"))).toBe(true);

  await code.command("Coding Harness: Search Chats");
  const search = await code.quickInputTitled("Search Chats");
  await search.locator("input.input").fill("QUINCE");
  await search.getByText("A quince.").click();
  await code.panel.getByText("A quince.").waitFor();
  // A tooltip that is on its way is dropped when its row is redrawn.
  await vi.waitFor(async () => {
    await code.page.mouse.move(0, 0);
    await row(/Make a file/)
      .locator(".label-name")
      .hover();
    await code.page.locator(".monaco-hover", { hasText: `Workspace: ${workspace}` }).waitFor({ timeout: 5000 });
  }, WAIT_MS);
  const other = join(scratchFolder(), "other.md");
  await row(/Make a file/).click({ button: "right" });
  // A menu ignores clicks for a moment after it opens.
  await code.page.getByRole("menuitem", { name: "Export" }).hover();
  await code.page.keyboard.press("Enter");
  await code.quickInputTitled("Export Chat");
  await code.pick("Markdown");
  await code.choosePath("Export Chat to a File", other);
  await code.toast("other.md").waitFor();
  expect(readFileSync(other, "utf8")).toMatch(/^# Make a file\n/);

  await row(/Name a fruit/).hover();
  await row(/Name a fruit/)
    .getByRole("button", { name: "Rename" })
    .click();
  await code.enter("Rename Chat", "Fruit");

  const exported = join(scratchFolder(), "fruit.json");
  await code.command("Coding Harness: Export Chat");
  await code.quickInputTitled("Export Chat");
  await code.pick("JSON");
  await code.choosePath("Export Chat to a File", exported);
  await code.toast("fruit.json").waitFor();
  await row(/^Fruit/).hover();
  await row(/^Fruit/)
    .getByRole("button", { name: "Delete" })
    .click();
  await code.page.locator(".monaco-dialog-box").getByRole("button", { name: "Delete" }).click();
  await code.panel.getByText("What shall we work on?").waitFor();
  await row(/^Fruit/).waitFor({ state: "hidden" });
  await code.command("Coding Harness: Import Chat");
  await code.choosePath("Import Chat", exported);
  await code.panel.getByText("A quince.").waitFor();
  await code.page.locator(".label-description", { hasText: "imported" }).waitFor();
});

test("a chat is exported as Markdown, its folder is shown, and instructions are reloaded", async () => {
  const workspace = scratchFolder();
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  model.script([say("A quince.")]);
  await code.openPanel();
  await code.ask("Name a fruit");
  await code.taskEnd(1);

  const exported = join(scratchFolder(), "fruit.md");
  await code.command("Coding Harness: Export Chat");
  await code.quickInputTitled("Export Chat");
  await code.pick("Markdown");
  await code.choosePath("Export Chat to a File", exported);
  await code.toast("Exported to").waitFor();
  expect(readFileSync(exported, "utf8")).toMatch(/^# Name a fruit\n[\s\S]*A quince\./);

  await code.command("Coding Harness: Show Chat Storage Location");
  await code.toast("conversations are saved in /").waitFor();
  writeFileSync(join(workspace, "AGENTS.md"), "Be brief.\n");
  await code.command("Coding Harness: Reload Agent Instructions");
  await code.toast("AGENTS.md").waitFor();
});

test("with saving turned off, the list keeps this window's conversations", async () => {
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace: scratchFolder(), model });
  await code.openPanel();
  await code.ask("/settings");
  await code.panel.getByLabel("Save conversations").uncheck();
  await code.button("Close").click();
  await code.command("Coding Harness: Refresh Sessions");
  await code.page.getByText("Saving is off").waitFor();
  model.script([say("A quince.")]);
  await code.ask("Name a fruit");
  await code.taskEnd(1);
  await code.command("Coding Harness: New Task");
  await code.panel.getByText("A quince.").waitFor({ state: "hidden" });
  // The row loses its arrow, and a click is lost while it is redrawn.
  const row = code.page.getByRole("treeitem", { name: /Name a fruit/ });
  await row.locator(".codicon-comment").waitFor();
  await row.click();
  await code.panel.getByText("A quince.").waitFor();
});
