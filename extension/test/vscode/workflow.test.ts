import { expect, test } from "vitest";
import { call, gate, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";
import { WORKFLOW_FILES } from "../kit/workflow";

test("an agent plans, asks, takes a queued message and works through todos, a subagent reports, and a skill is switched off", async () => {
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace: scratchFolder(WORKFLOW_FILES), model });
  const box = code.panel.getByLabel("Message", { exact: true });
  await code.openPanel();
  await code.button("Agent").click();
  await (await code.quickInputTitled("Agent")).getByText(/colour/).click();
  await code.toast("colour").waitFor();
  await code.button("Agent").click();
  await code.quickInputTitled("Agent");
  await code.pick("Painter");
  await code.button("Agent Painter").waitFor();

  const step = gate();
  const todos = (status: string): object => call("update_todos", { todos: [{ text: "Paint", status }] });
  model.script(
    [call("ask_user", { question: "Which colour?", options: ["Red", "Blue"] })],
    [call("finish_plan", { plan: "Paint it **blue**." })],
    [todos("in_progress")],
    [say("Painting."), step.opened, todos("done")],
    [say("Painted.")],
  );
  await code.ask("/plan the wall");
  await code.button("Plan").waitFor();
  await code.button("Blue").click();
  await code.button("Carry it out").click();
  await code.button("Ask").waitFor();
  await code.panel.getByText("Painting.").waitFor();
  await code.panel.getByRole("button", { name: "0/1 done" }).waitFor();
  await box.fill("Two coats");
  await box.press("Enter");
  await code.button("Remove from the queue").waitFor();
  step.open();
  await code.panel.getByText("Painted.").waitFor();
  await code.panel.locator(".task-end", { hasText: "1/1 done" }).waitFor();
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/Wear overalls.*answered: Blue.*Two coats/);

  model.script([say("Sanded.")]);
  await code.ask("/paint the door");
  await code.panel.getByText("Sanded.").waitFor();
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("Always sand first.");
  await code.command("Coding Harness: Settings");
  await code.panel.getByLabel("Read-only subagents").check();
  await code.panel.getByRole("checkbox", { name: "paint" }).click();
  await code.button("Close").click();
  await box.fill("/p");
  await expect.poll(() => code.panel.locator("[role=option] .label").allInnerTexts()).toEqual(["/plan"]);

  const findings = gate();
  model.script(
    [call("delegate_task", { task: "Find the brushes" })],
    [call("search_text", { query: "brush" })],
    [findings.opened, say("There are none.")],
    [say("Buy some.")],
  );
  await code.ask("Do we have brushes?");
  const subagent = code.panel.locator(".tool", { hasText: "Find the brushes" });
  await subagent.locator(".output").getByText("Search brush").waitFor();
  await code.panel.locator(".activity", { hasText: "Subagent" }).waitFor();
  findings.open();
  await code.taskEnd(3);
  await subagent.getByRole("button", { name: "Subagent" }).click();
  expect(await subagent.locator(".output").first().innerText()).toContain("There are none.");

  await box.fill("/help");
  await box.press("Enter");
  expect(await code.panel.getByRole("dialog").innerText()).toMatch(/\/revert.*Shift\+Enter/s);
});
