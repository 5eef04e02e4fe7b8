import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../tools/repository.mjs";
import { RESULTS } from "../kit/chromium";
import { call, edit, ScriptedModel, say, think } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { resizeSideBar, survey } from "../kit/survey";
import { Workbench } from "../kit/workbench";

const TESTS = { command: "python3 -B -m unittest" };
const BUG = "    share = total // people\n    return [share] * people";
const FIX = "    share, extra = divmod(total, people)\n    return [share + (i < extra) for i in range(people)]";
const SUMMARY = `All three tests pass. The first people now take the leftover cents (\`expenses.py:9\`):

| Total | Before | After |
| --- | --- | --- |
| 1000 | 333, 333, 333 | **334**, 333, 333 |

\`\`\`python
assert sum(split(1000, 3)) == 1000
\`\`\``;

test("a task on the playground, with a scripted model", async () => {
  const workspace = join(scratchFolder(), "playground");
  cpSync(join(ROOT, "playground"), workspace, { recursive: true });
  const model = await ScriptedModel.start();
  const settings = {
    "codingHarness.model": undefined,
    "workbench.colorTheme": "Dark Modern",
    "editor.minimap.enabled": false,
    "breadcrumbs.enabled": false,
  };
  const code = await Workbench.open({ workspace, model, settings, deviceScaleFactor: 1.5 });
  await code.openFile("expenses.py");
  await code.openPanel();
  await resizeSideBar(code, 300);
  await code.button("Choose Model").waitFor();
  await survey(code, "1 welcome");
  await code.button("Choose Model").click();
  await code.quickInputTitled("Model at");
  await code.pick("scripted-model");
  await code.button("scripted-model").waitFor();

  model.script(
    [
      think("The test expects the shares to add up, so the code that divides is the place to look."),
      call("read_file", { path: "expenses.py" }),
    ],
    [call("search_text", { query: "split(" })],
    [
      say(
        "`split` rounds every share down, so 1000 cents among three people **loses a cent**. I'll hand out the remainder.",
      ),
      edit("expenses.py", BUG, FIX),
    ],
    [call("run_command", TESTS)],
    [say(SUMMARY)],
  );
  await code.ask("test_no_cent_is_lost fails. Find out why and fix it.");
  await code.button("Apply").waitFor();
  await survey(code, "2 edit");
  await resizeSideBar(code, 500);
  await code.button("Open in diff editor").click();
  await code.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await code.page.mouse.move(900, 700);
  await code.page.screenshot({ path: join(ROOT, "media/screenshots/approval.png") });
  await resizeSideBar(code, 300);

  await code.button("Apply").click();
  await code.button("Run").waitFor();
  await survey(code, "3 command");
  await code.button("Run").click();
  expect(await code.taskEnd(1)).toContain("Done");
  await survey(code, "4 done");

  await resizeSideBar(code, 500);
  await code.button("Revert task").click();
  await code.button("Compare expenses.py").click();
  await code.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await code.page.mouse.move(900, 700);
  await code.page.screenshot({ path: join(ROOT, "media/screenshots/revert.png") });
  await code.button("Cancel").click();

  model.script([call("read_file", { path: "missing.py" })]);
  await code.ask("Now read missing.py");
  await code.taskEnd(2);
  await survey(code, "5 failure");

  await code.moveChatToTab();
  await code.taskEnd(2);
  await code.page.screenshot({ path: join(RESULTS, "tab.png") });
});
