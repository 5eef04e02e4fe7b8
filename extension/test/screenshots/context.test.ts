import { test } from "vitest";
import { imageFile } from "../kit/image";
import { gate, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { resizeSideBar, survey } from "../kit/survey";
import { Workbench } from "../kit/workbench";

test("the composer, Find and the dialogs", async () => {
  const workspace = scratchFolder({ "AGENTS.md": "Use tabs.\n", "notes.txt": "alpha\n" });
  const model = await ScriptedModel.start();
  const settings = { "workbench.colorTheme": "Dark Modern", "codingHarness.compaction.keepLastMessages": 1 };
  const code = await Workbench.open({ workspace, model, settings });
  await code.openFile("notes.txt");
  await code.page.keyboard.press("Shift+End");
  await code.openPanel();
  await resizeSideBar(code, 300);
  const box = code.panel.getByLabel("Message", { exact: true });
  const picker = code.panel.locator("input[type=file]");

  await picker.setInputFiles([imageFile("a.png")]);
  model.script([say("The notes hold one word, and nothing else is in them. ".repeat(40))], [say("It is `alpha`.")]);
  await code.ask("What is in my notes?");
  await code.taskEnd(1);
  await code.ask("Which word?");
  await code.taskEnd(2);
  await picker.setInputFiles([imageFile("a.png"), imageFile("report.pdf", Buffer.from("%PDF"))]);
  await box.fill("/c");
  await survey(code, "6 composer");
  await box.fill("");
  await box.press("Control+f");
  await code.page.keyboard.type("word");
  await survey(code, "7 find");
  await code.button("Close Find").click();

  await code.panel.getByRole("button", { name: /Context/ }).click();
  await survey(code, "8 context");
  const summary = gate();
  model.script([say("The user asked about notes.txt."), summary.opened]);
  await code.button("Compact").click();
  await code.button("Details").click();
  await survey(code, "9 trace");
  summary.open();
  await code.command("Coding Harness: Settings");
  await survey(code, "10 settings");
  await code.button("Close").click();
  await box.fill("/help");
  await box.press("Enter");
  await survey(code, "help");
});
