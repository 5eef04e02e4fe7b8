import { expect, test } from "vitest";
import type { InstructionFile, InstructionState, Status } from "../../src/generated/protocol";
import { busy, IDLE, Panel, READY } from "../kit/panel";

function filled(conversation: number): Status {
  const parts = {
    system: 900,
    tools: 1200,
    conversation,
    framing: 40,
    images: 0,
    calibration: -100,
    reservedOutput: 2000,
  };
  const usage = { inputTokens: 40_000, cacheReadTokens: 30_000, cacheWriteTokens: 0, outputTokens: 500, costUsd: 0.25 };
  return { ...IDLE, usage, context: { window: 16_000, used: 4000 + conversation, ...parts } };
}

test("the context chip opens its breakdown, and Compact is offered past three quarters", async () => {
  const panel = await Panel.open();
  await panel.update({ type: "status", status: filled(8000) });
  expect(await panel.button("Compact").count()).toBe(0);
  await panel.button("Context 75%").click();
  expect((await panel.page.getByRole("dialog").innerText()).replace(/\s+/g, " ")).toMatch(
    /12K of 16K.*Conversation 7,960 Framing of messages 40 Endpoint's correction -100.*cache 30,000 \(75%\).*Cost \$0\.25/,
  );
  await panel.button("Preview System Context").click();
  await panel.update({ type: "status", status: filled(8200) });
  await panel.button("Compact").click();
  expect(await panel.posted()).toMatchObject([{ name: "previewContext" }, { name: "compact" }]);
});

test("the trace is polled only while it is open", async () => {
  const panel = await Panel.open();
  await panel.page.clock.install();
  await panel.update(busy("compacting"));
  await panel.page.clock.runFor(5000);
  expect(await panel.posted()).toEqual([]);

  await panel.button("Details").click();
  const traced = { number: 1, model: "m", request: "Summarise", reasoning: "", finish: null, usage: IDLE.usage };
  await panel.reply("compaction/trace", { result: [{ ...traced, response: "So" }] });
  await panel.reply("compaction/trace", { result: [{ ...traced, response: "So far" }] });
  await panel.page.getByText("So far").waitFor();
  await panel.button("Clear").click();
  await panel.button("Close").click();
  expect(await panel.posted()).toContainEqual(expect.objectContaining({ params: { clear: true } }));
  await panel.page.clock.runFor(5000);
  expect(await panel.posted()).toEqual([]);
});

test("Compact locally now needs the fallback and a confirmation", async () => {
  const panel = await Panel.open();
  const withFallback = (value: boolean): Promise<void> =>
    panel.post({
      type: "environment",
      environment: { ...READY, settings: { "compaction.localFallback": { value, description: "" } } },
    });
  await withFallback(false);
  await panel.post({ type: "show", dialog: "settings" });
  expect(await panel.button("Compact locally now").isDisabled()).toBe(true);
  await panel.page.getByLabel("Local fallback").check();
  await withFallback(true);
  await panel.button("Compact locally now").click();
  expect(await panel.posted()).toEqual([
    { type: "setting", id: expect.any(Number), key: "compaction.localFallback", value: true },
  ]);
  await panel.button("Compact").click();
  expect(await panel.reply("conversation/compact", { error: "There is nothing to compact yet." })).toEqual({
    locally: true,
  });
  expect(await panel.page.getByRole("alert").innerText()).toContain("nothing to compact");
});

test("a setting that was not saved says why, and shows the value that holds", async () => {
  const panel = await Panel.open();
  const settings = { webSearch: { value: false, description: "" } };
  await panel.post({ type: "environment", environment: { ...READY, settings } });
  await panel.post({ type: "show", dialog: "settings" });
  const toggle = panel.page.getByLabel("Web search");
  await toggle.check();
  const [asked] = await panel.posted();
  await panel.post({ type: "reply", id: asked && "id" in asked ? Number(asked.id) : 0, error: "It is read-only." });
  expect(await panel.page.getByRole("alert").innerText()).toBe("It is read-only.");
  expect(await toggle.isChecked()).toBe(false);
});

test("a compaction's whole label is in view", async () => {
  const panel = await Panel.open();
  const label = "Compacting: request 1, attempt 1, waiting for the model";
  await panel.update({ type: "status", status: { ...IDLE, activity: { phase: "compacting", label, sinceMs: 0 } } });
  expect(await panel.page.getByTitle(label).evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
});

test.each([
  [[], false, "Instructions No instructions"],
  [["sent"], false, "Instructions 0.md"],
  [["sent", "cut"], false, "Instructions 2 files"],
  [["sent", "notPinned"], true, "Pinned instructions 1 of 2 files"],
] as [InstructionState[], boolean, string][])("the instructions chip for %j", async (states, pinned, name) => {
  const panel = await Panel.open();
  const files = states.map(
    (state, index): InstructionFile => ({ path: `a/${index}.md`, absolutePath: "", scope: "", bytes: 1, state }),
  );
  await panel.post({ type: "environment", environment: { ...READY, instructions: { files, pinned, problem: null } } });
  await panel.button(name).click();
  expect(await panel.posted()).toEqual([{ type: "remedy", remedy: { kind: "chooseInstructions" } }]);
});
