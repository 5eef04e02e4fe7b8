import { test } from "vitest";
import { call, gate, ScriptedModel, say, think } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { resizeSideBar, survey } from "../kit/survey";
import { Workbench } from "../kit/workbench";
import { WORKFLOW_FILES } from "../kit/workflow";

test("a question, a plan, todos and a queued message", async () => {
  const model = await ScriptedModel.start();
  const settings = { "workbench.colorTheme": "Dark Modern" };
  const code = await Workbench.open({ workspace: scratchFolder(WORKFLOW_FILES), model, settings });
  await code.openPanel();
  await resizeSideBar(code, 300);
  await code.command("Coding Harness: Choose Agent");
  await code.quickInputTitled("Agent");
  await code.pick("Painter");
  const todos = [
    { text: "Add the theme tokens", status: "done" },
    { text: "Replace the fixed colours in every style sheet", status: "in_progress" },
    { text: "Check the contrast", status: "pending" },
  ];
  const half = { name: "create_file", arguments: `{"path": "theme.css", "content": "${"a {}\\n".repeat(900)}` };
  model.script(
    [
      think("The default matters most here."),
      call("ask_user", { question: "Which theme is the default?", options: ["Follow the system", "Always light"] }),
    ],
    [
      call("finish_plan", {
        plan: "1. Add tokens to `theme.css`.\n2. Replace the fixed colours.\n3. Check the contrast.",
      }),
    ],
    [call("update_todos", { todos })],
    [
      say("Now the colours."),
      { tool_calls: [{ index: 0, id: "half", type: "function", function: half }] },
      gate().opened,
    ],
  );
  await code.ask("/plan a dark theme");
  await code.button("Later").waitFor();
  await survey(code, "17 question");
  await code.button("Follow the system").click();
  await code.button("Not now").waitFor();
  await survey(code, "18 plan");
  await code.button("Carry it out").click();
  await code.panel.getByRole("button", { name: "1/3 done" }).click();
  await code.panel.getByText("Now the colours.").waitFor();
  await code.panel.getByLabel("Message", { exact: true }).fill("Keep the print styles as they are");
  await code.button("Send at the next step").click();
  await survey(code, "19 working");
  await code.command("Coding Harness: Choose Mode");
  await code.quickInputTitled("Mode");
  await code.pick("Bypass");
  await code.button("Stop").click();
  await code.taskEnd(1);
  await survey(code, "20 stopped");
});
