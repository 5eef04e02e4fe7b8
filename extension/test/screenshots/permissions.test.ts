import { test } from "vitest";
import { call, ScriptedModel } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { resizeSideBar, survey } from "../kit/survey";
import { Workbench } from "../kit/workbench";

test("hunks, Always allow and a project's rights", async () => {
  const middle = "pass\n".repeat(12);
  const workspace = scratchFolder({
    "AGENTS.md": "Use tabs.\n",
    "a.py": `low = 1\n${middle}high = 2\n`,
    ".harness/permissions.json":
      '{ "rules": [{ "effect": "allow", "tool": "run_command", "prefix": ["make", "lint"] }] }',
  });
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model, settings: { "workbench.colorTheme": "Dark Modern" } });
  await code.openPanel();
  await resizeSideBar(code, 300);
  model.script(
    [call("run_command", { command: "sleep 600", background: true })],
    [call("replace_in_file", { path: "a.py", old_text: `1\n${middle}high = 2`, new_text: `0\n${middle}high = 3` })],
    [call("run_command", { command: "git commit -m Widen" })],
  );
  await code.ask("Widen the range");
  await code.button("Run").click();
  await code.panel.getByLabel("Change 1").waitFor();
  await survey(code, "11 hunks");
  await code.button("Apply").click();
  await code.panel.getByRole("region", { name: "run a command" }).getByText("Always allow").click();
  await survey(code, "12 always");
  await code.command("Coding Harness: Review Project Permissions");
  await survey(code, "13 project");
});

test.each([
  ["21 untrusted", { untrusted: true }, "Manage Workspace Trust"],
  ["22 no host", { settings: { "codingHarness.hostPath": "/no/such/harness-host" } }, "Try Again"],
])("%s", async (state, options, button) => {
  const code = await Workbench.open({ workspace: scratchFolder(), model: await ScriptedModel.start(), ...options });
  await code.openPanel();
  await code.button(button).waitFor();
  await survey(code, state);
});

test("a card that leaves the sandbox", async () => {
  const model = await ScriptedModel.start();
  const settings = { "codingHarness.commandPolicy": "auto-all" };
  const code = await Workbench.open({ workspace: scratchFolder(), model, settings });
  await code.openPanel();
  model.script([call("run_command", { command: "echo 'touch: cannot touch /opt/a: Permission denied' >&2; exit 1" })]);
  await code.ask("Install it");
  await code.button("Run unconfined").waitFor();
  await survey(code, "23 unconfined");
});
