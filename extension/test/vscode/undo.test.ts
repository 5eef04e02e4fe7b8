import { existsSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, edit, ScriptedModel, say, think } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

const UNASKED = { "codingHarness.editPolicy": "auto", "codingHarness.commandPolicy": "auto-all" };

test("after a reload a task is reviewed and reverted, by hunk and whole, keeping the user's line", async () => {
  const middle = Array.from({ length: 20 }, (_, line) => `line ${line}\n`).join("");
  const workspace = scratchFolder({ "a.txt": `top\n${middle}end\n`, "c.txt": "old\n" });
  const at = (name: string): string => join(workspace, name);
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model, settings: UNASKED });
  model.script(
    [
      think("Shout."),
      call("replace_in_file", { path: "a.txt", old_text: `top\n${middle}end`, new_text: `TOP\n${middle}END` }),
    ],
    [edit("c.txt", "old", "theirs")],
    [call("run_command", { command: "echo made > b.txt" })],
    [say("Shouted.")],
  );
  await code.openPanel();
  await code.ask("Shout");
  await code.taskEnd(1);
  await code.reload();
  await code.openPanel();
  expect(await code.panel.locator(".items").innerText()).toMatch(/Shout.*Thought.*a\.txt.*echo made.*Shouted.*Done/s);
  await code.command("Coding Harness: Review Changes");
  await code.page.locator(".multiDiffEditor").getByText("TOP", { exact: true }).waitFor();

  await code.button("Revert a.txt").click();
  await code.panel.getByLabel("What to revert").selectOption("Change 2, at line 22");
  await code.button("Revert").click();
  await expect.poll(() => readFileSync(at("a.txt"), "utf8")).toBe(`TOP\n${middle}end\n`);

  const withMine = middle.replace("line 10", "mine");
  writeFileSync(at("a.txt"), `TOP\n${withMine}end\n`);
  writeFileSync(at("c.txt"), "mine\n");
  await code.button("Undo").waitFor();
  await code.command("Coding Harness: Revert Changes From Last Task");
  await code.button("Merge c.txt by hand").waitFor();
  await code.button("Revert").click();
  await code.panel.getByRole("list", { name: "not reverted" }).getByLabel("Merge c.txt by hand").click();
  await code.page.locator(".merge-editor").getByText("old", { exact: true }).first().waitFor();
  expect(readFileSync(at("a.txt"), "utf8")).toBe(`top\n${withMine}end\n`);
  expect(readFileSync(at("c.txt"), "utf8")).toBe("mine\n");
  expect(existsSync(at("b.txt"))).toBe(false);

  await code.button("Undo").last().click();
  await code.button("Revert").click();
  await expect.poll(() => existsSync(at("b.txt"))).toBe(true);
});

test("a patch in a command is one card, and one revert takes it back", async () => {
  const workspace = scratchFolder({ "a.txt": "before\n" });
  const state = (): unknown[] => [readFileSync(join(workspace, "a.txt"), "utf8"), existsSync(join(workspace, "b.txt"))];
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  const patch = "*** Begin Patch\n*** Update File: a.txt\n-before\n+after\n*** Add File: b.txt\n+new\n*** End Patch";
  model.script([call("Bash", { command: `apply_patch <<'END'\n${patch}\nEND` })], [say("Patched.")]);
  await code.openPanel();
  await code.ask("Patch");
  await code.panel.getByRole("region", { name: "Approval to change 2 files" }).waitFor();
  await code.button("Open a.txt in diff editor").click();
  await code.page.locator(".monaco-diff-editor .modified .view-line", { hasText: "after" }).waitFor();
  await code.button("Apply").click();
  await code.taskEnd(1);
  expect(state()).toEqual(["after\n", true]);
  await code.command("Coding Harness: Revert Changes From Last Task");
  await code.button("Revert").click();
  await expect.poll(state).toEqual(["before\n", false]);
});

test("an edited message rewinds the files and the history, and the earlier branch stays readable", async () => {
  const workspace = scratchFolder({ "notes.txt": "the notes\n" });
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model, settings: UNASKED });
  model.script(
    [call("create_file", { path: "red.txt", content: "red\n" })],
    [say("Made it red.")],
    [say("Blue then.")],
  );
  await code.openPanel();
  await code.panel.getByRole("button", { name: /^Ask .*commandPolicy/ }).waitFor();
  await code.ask("Paint it red");
  await code.taskEnd(1);
  await code.button("Edit message").click();
  await code.button("Rewind and edit").click();
  const box = code.panel.getByLabel("Message", { exact: true });
  await expect.poll(() => box.inputValue()).toBe("Paint it red");
  expect(existsSync(join(workspace, "red.txt"))).toBe(false);

  await box.fill("Paint it blue, as in @nts");
  await code.panel.getByRole("option", { name: "notes.txt" }).click();
  await code.button("Send").click();
  await code.panel.getByText("Blue then.").waitFor();
  const sent = JSON.stringify(model.requests.at(-1)?.messages);
  expect(sent).toContain("the notes");
  expect(sent).not.toContain("Made it red.");
  await code.button("Open the earlier branch").click();
  await code.panel.getByText("Made it red.").waitFor();
});

test("what the user wrote beside a server starts unticked, and an only copy is held back", async () => {
  const workspace = scratchFolder({ "data.csv": "row\n" });
  const at = (name: string): string => join(workspace, name);
  truncateSync(at("data.csv"), 17 << 20);
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model, settings: UNASKED });
  model.script(
    [call("run_command", { command: "gzip -1 $(echo data).csv" })],
    [call("run_command", { command: "sleep 600", background: true })],
    [call("create_file", { path: "made.txt", content: "made\n" })],
    [say("Serving.")],
  );
  await code.openPanel();
  await code.ask("Pack and serve");
  await code.taskEnd(1);
  for (const name of ["mine.txt", "server.log"]) writeFileSync(at(name), "later\n");

  await code.button("Revert task").click();
  const files = code.panel.getByRole("list", { name: "Files", exact: true });
  await files.getByText("Held back: it may be all that is left of data.csv").waitFor();
  expect(await files.getByRole("checkbox", { name: "mine.txt" }).isChecked()).toBe(false);
  await files.getByRole("checkbox", { name: "server.log" }).check();
  await files.getByRole("checkbox", { name: /server.log.*Will be deleted/ }).waitFor();
  await code.button("Revert").click();
  await code.button("Undo").waitFor();
  expect(readdirSync(workspace).sort()).toEqual(["data.csv.gz", "mine.txt"]);
});
