import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { RESULTS } from "../kit/chromium";
import { call, gate, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

async function start(
  files: Record<string, string> = {},
): Promise<{ code: Workbench; model: ScriptedModel; inWorkspace(name: string): string }> {
  const workspace = scratchFolder(files);
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace, model });
  await code.openPanel();
  await code.button("Ask").waitFor();
  return { code, model, inWorkspace: (name) => join(workspace, name) };
}

function box(code: Workbench): Locator {
  return code.panel.getByLabel("Message", { exact: true });
}

async function newChat(code: Workbench): Promise<void> {
  await code.command("Coding Harness: New Task");
  await code.panel.getByText("What shall we work on?").waitFor();
}

/** Goes to the chat that began with this message. */
async function goTo(code: Workbench, message: string): Promise<void> {
  await code.command("Coding Harness: Search Chats");
  await (await code.quickInputTitled("Search Chats")).locator(".label-name", { hasText: message }).click();
  await code.panel.locator(".items").getByText(message, { exact: true }).waitFor();
}

async function choose(code: Workbench, what: "Mode" | "Agent" | "Model", label: string): Promise<void> {
  await code.command(`Coding Harness: Choose ${what}`);
  await code.quickInputTitled(what);
  await code.pick(label);
  await code.button(what === "Agent" ? `Agent ${label}` : label).waitFor();
}

async function picture(code: Workbench, name: string): Promise<void> {
  await code.page.locator(".part.sidebar").screenshot({ path: join(RESULTS, `${name}.png`) });
}

test("Bypass in a new chat leaves the first one asking, and a picker stays with the chat that it opened in", async () => {
  const { code, model, inWorkspace } = await start();
  const step = gate();
  model.script([say("Soon."), step.opened, call("run_command", { command: "touch made.txt" })]);
  await code.ask("Make it");
  await code.panel.getByText("Soon.").waitFor();
  await newChat(code);
  await choose(code, "Mode", "Bypass");

  // The model picker stays open when it loses the focus, so the chat can change under it.
  await code.button("scripted").click();
  await code.quickInputTitled("Model at");
  await box(code).fill("unsent");
  step.open();
  await code.toast("Another conversation is waiting").getByRole("button", { name: "Review" }).click();
  await code.button("Run").waitFor();
  await code.pick("other");
  await code.button("Ask").waitFor();
  expect(existsSync(inWorkspace("made.txt"))).toBe(false);

  await newChat(code);
  for (const chip of ["Bypass", "other"]) await code.button(chip).waitFor();
  expect(await box(code).inputValue()).toBe("unsent");
  await goTo(code, "Make it");
  for (const name of ["Ask", "scripted", "Run"]) await code.button(name).waitFor();
});

test("two chats keep their modes across a reload, and the plan that waits in one is carried out only when approved", async () => {
  const { code, model, inWorkspace } = await start();
  model.script([say("Hello.")], [call("finish_plan", { plan: "Create planned.txt." })]);
  await code.ask("First chat");
  await code.taskEnd(1);
  await newChat(code);
  await code.ask("/plan Second chat");
  await code.button("Carry it out").waitFor();
  await goTo(code, "First chat");
  await code.button("Ask").waitFor();
  await choose(code, "Mode", "Accept edits");

  model.script([call("create_file", { path: "planned.txt", content: "a\n" })], [say("Created.")]);
  await code.reload();
  await code.button("Accept edits").waitFor();
  await picture(code, "two chats, the first");
  await code.page.locator('.activitybar .badge[aria-label*="Waiting for your approval"]').waitFor();
  await goTo(code, "Second chat");
  for (const name of ["Plan", "Carry it out"]) await code.button(name).waitFor();
  await picture(code, "two chats, the second");
  expect(model.requests).toHaveLength(2);

  // The plan's chat goes back to the mode that it had, and not to the other chat's.
  await code.button("Carry it out").click();
  for (const name of ["Ask", "Apply"]) await code.button(name).waitFor();
  expect(existsSync(inWorkspace("planned.txt"))).toBe(false);
  await code.button("Apply").click();
  await code.taskEnd(1);
  await code.button("Ask").waitFor();
  await newChat(code);
  await code.button("Accept edits").waitFor();
});

test("plan mode and a read-only agent in one chat leave another's card waiting", async () => {
  const reader = "kind: Harness\nname: reader\ndisplayName: Reader\ntools: [read, search]\nmode:\n  initial: plan\n";
  const { code, model, inWorkspace } = await start({ ".harness/agents/reader.yaml": reader });
  model.script([call("create_file", { path: "a.txt", content: "a\n" })], [say("Created.")]);
  await code.ask("Make a file");
  await code.button("Apply").waitFor();
  await newChat(code);
  await code.ask("/plan");
  await code.button("Plan").waitFor();
  await newChat(code);
  await code.button("Ask").waitFor();
  await choose(code, "Agent", "Reader");
  await code.button("Plan").waitFor();

  await goTo(code, "Make a file");
  for (const chip of ["Ask", "Agent"]) await code.button(chip).waitFor();
  await code.button("Apply").click();
  await code.panel.getByText("Created.").waitFor();
  expect(existsSync(inWorkspace("a.txt"))).toBe(true);
});

test("a model chosen during a task answers from the next step, in that chat alone", async () => {
  const { code, model, inWorkspace } = await start({ ".vscode/settings.json": "{}" });
  const step = gate();
  model.script(
    [say("Hello.")],
    [say("Working."), step.opened],
    [say("Switched.")],
    [say("Unchanged.")],
    [say("Edited.")],
  );
  await code.ask("First chat");
  await code.taskEnd(1);
  await newChat(code);
  await code.ask("Second chat");
  await code.panel.getByText("Working.").waitFor();
  await choose(code, "Model", "larger");
  await box(code).fill("And this");
  await box(code).press("Enter");
  await code.button("Remove from the queue").waitFor();
  step.open();
  await code.panel.getByText("Switched.").waitFor();
  await code.panel.locator(".notice", { hasText: "Model: larger" }).waitFor();
  await picture(code, "a change of model");

  await goTo(code, "First chat");
  await code.button("scripted").waitFor();
  await code.ask("Again");
  await code.taskEnd(2);
  // The settings name this model already.
  await choose(code, "Model", "larger");

  writeFileSync(inWorkspace(".vscode/settings.json"), '{ "codingHarness.model": "by-hand" }');
  await code.button("by-hand").waitFor();
  await code.ask("Once more");
  await code.taskEnd(3);
  expect(model.requests.map((request) => request.model)).toEqual([
    "scripted",
    "scripted",
    "larger",
    "scripted",
    "by-hand",
  ]);
  await goTo(code, "Second chat");
  await code.button("larger").waitFor();
});

test("each chat keeps its draft and its queue through a switch and a reload", async () => {
  const { code, model } = await start();
  const text = (): Promise<string> => box(code).inputValue();
  model.script([say("Working."), gate().opened], [say("Both done.")]);
  await code.ask("First chat");
  await code.panel.getByText("Working.").waitFor();
  await box(code).fill("Queued words");
  await box(code).press("Enter");
  await code.button("Remove from the queue").waitFor();
  await box(code).fill("first draft");
  await newChat(code);
  expect(await text()).toBe("");
  await box(code).fill("unsent draft");

  await code.reload();
  await expect.poll(text).toBe("unsent draft");
  await goTo(code, "First chat");
  expect(await text()).toBe("first draft");
  await code.reload();
  await code.panel.locator(".queued", { hasText: "Queued words" }).waitFor();
  await picture(code, "a queue after a reload");
  expect(await text()).toBe("first draft");
  expect(model.requests).toHaveLength(1);
  await code.button("Send").click();
  await code.panel.getByText("Both done.").waitFor();
  expect(JSON.stringify(model.requests[1]?.messages)).toMatch(/Queued words.*first draft/);

  await newChat(code);
  expect(await text()).toBe("unsent draft");
  await goTo(code, "First chat");
  expect(await text()).toBe("");
});
