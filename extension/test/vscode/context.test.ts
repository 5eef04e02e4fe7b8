import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { imageFile, PNG } from "../kit/image";
import { gate, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

test("pinned instructions, the selection and an image reach the model, and the history is compacted", async () => {
  const workspace = scratchFolder({ "AGENTS.md": "Use tabs.\n", "CLAUDE.md": "Be brief.\n", "a.txt": "alpha\nbeta\n" });
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model, settings: { "codingHarness.compaction.keepLastMessages": 1 } });
  await code.openFile("a.txt");
  await code.page.keyboard.press("Shift+End");
  await code.command("Coding Harness: Ask About Selection");
  const box = code.panel.getByLabel("Message", { exact: true });
  await expect.poll(() => box.inputValue()).toBe("About a.txt:1: ");

  await code.button("Instructions 2 files").click();
  const picker = await code.quickInputTitled("Instruction files");
  await picker.getByText("CLAUDE.md").click();
  await picker.getByRole("button", { name: "OK" }).click();
  await code.button("Pinned instructions 1 of 2 files").waitFor();
  await code.panel
    .locator("input[type=file]")
    .setInputFiles([imageFile("fake.png", Buffer.from("text")), imageFile("a.png")]);
  await code.panel.getByText("fake.png cannot be attached").waitFor();
  model.script([say("A long answer. ".repeat(300))], [say("Fine.")]);
  await code.button("Send").click();
  await code.taskEnd(1);
  const sent = JSON.stringify(model.requests[0]);
  for (const part of ["Use tabs.", "alpha", PNG.toString("base64")]) expect(sent).toContain(part);
  expect(sent).not.toContain("Be brief.");
  expect(await code.panel.getByAltText("Attachment").evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(2);

  await code.panel.locator("input[type=file]").setInputFiles([..."123456789"].map((name) => imageFile(`${name}.png`)));
  await code.panel
    .getByRole("alert")
    .getByText("9.png cannot be attached. A message takes at most 8 images.")
    .waitFor();
  for (const name of "12345678") await code.button(`Remove ${name}.png`).click();
  expect(await code.panel.getByRole("alert").count()).toBe(0);

  await code.ask("Go on");
  await code.taskEnd(2);
  const summary = gate();
  model.script([say("We spoke"), summary.opened, say(" of alpha.")]);
  await code.command("Coding Harness: Compact Conversation");
  await code.button("Details").click();
  await code.panel.getByRole("dialog").getByText("We spoke").waitFor();
  summary.open();
  await code.button("Close").click();
  await code.panel.getByRole("button", { name: /^Compacted/ }).click();
  await code.panel.getByText("We spoke of alpha.").waitFor();

  await code.command("Coding Harness: Settings");
  await code.panel.getByLabel("Reasoning effort").selectOption("high");
  await code.panel.getByLabel("Local fallback").check();
  await code.button("Compact locally now").click({ trial: true });
  await code.button("Close").click();
  model.script([say("Thought hard.")]);
  await code.ask("Think");
  await code.panel.getByText("Thought hard.").waitFor();
  expect(model.requests.at(-1)).toMatchObject({ reasoning_effort: "high" });

  await code.command("Coding Harness: Preview System Context");
  await code.page.locator('.monaco-editor[data-uri^="coding-harness-context"]').getByText("Use tabs.").waitFor();
});

test("the chat is the same in a tab, its draft survives a reload, and AGENTS.md starts unsaved", async () => {
  const workspace = scratchFolder({ "a.txt": "a\n" });
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  await code.openPanel();
  model.script([say("See `a.txt:1`.")]);
  await code.ask("Hello");
  await code.taskEnd(1);
  await code.panel.getByLabel("Message", { exact: true }).fill("half a thought");
  await code.moveChatToTab();
  await expect.poll(() => code.panel.getByLabel("Message", { exact: true }).inputValue()).toBe("half a thought");
  await code.button("a.txt:1").click();
  await code.page.locator('.monaco-editor[data-uri$="a.txt"]').waitFor();
  expect(await code.page.locator(".editor-group-container").count()).toBe(2);

  await code.command("Coding Harness: Open Agent Instructions");
  await code.toast("No instruction file").getByRole("button", { name: "New AGENTS.md" }).click();
  await code.page.locator('.monaco-editor[data-uri^="untitled:"][data-uri$="AGENTS.md"]').waitFor();
  expect(existsSync(join(workspace, "AGENTS.md"))).toBe(false);
});
