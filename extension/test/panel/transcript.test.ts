import { expect, test } from "vitest";
import type { Item } from "../../src/generated/protocol";
import { answer, IDLE, Panel, READY, tool } from "../kit/panel";

function many(count: number): Item[] {
  return Array.from({ length: count }, (_, index) => answer(`${index}`, `Answer ${index}.`));
}

test("the end stays in view until the user scrolls away", async () => {
  const panel = await Panel.open([...many(40), answer("live", "", true)]);
  const transcript = panel.page.getByRole("region", { name: "Conversation" });
  const distance = (): Promise<number> =>
    transcript.evaluate((each) => each.scrollHeight - each.scrollTop - each.clientHeight);
  const grow = (): Promise<void> => panel.update({ type: "delta", id: "live", text: "More.\n\n".repeat(30) });
  await grow();
  expect(await distance()).toBeLessThan(2);

  await transcript.evaluate((each) => each.scrollTo(0, 100));
  await panel.drawn();
  await grow();
  expect(await transcript.evaluate((each) => each.scrollTop)).toBe(100);

  await panel.page.getByRole("button", { name: "Jump to latest" }).click();
  await grow();
  expect(await distance()).toBeLessThan(2);
});

test("a long conversation draws its end, and a delta touches only its own block", async () => {
  const panel = await Panel.open([...many(5000), answer("live", "One.\n\nTwo.\n\nThr", true)]);
  const { page } = panel;
  expect(await page.locator(".answer").count()).toBe(60);
  await page.evaluate(`
    window.touched = [];
    new MutationObserver((changes) => touched.push(...changes.map((change) => change.target.textContent)))
      .observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });`);
  await panel.update({ type: "delta", id: "live", text: "ee." });
  expect(await page.evaluate("touched")).toEqual(["Three."]);

  await page.getByRole("button", { name: "Show earlier messages" }).click();
  await panel.drawn();
  expect(await page.locator(".answer").count()).toBe(120);
  expect((await page.getByText("Answer 4941.").boundingBox())?.y).toSatisfy((top: number) => top > 0 && top < 100);
});

test("tool rows show live output, fold on success and stay open on failure", async () => {
  const panel = await Panel.open([tool("1", { status: "running" }), tool("2", { status: "running" })]);
  const outputs = (): Promise<string[]> => panel.page.locator(".output:visible").allInnerTexts();
  await panel.update({ type: "delta", id: "1", text: "compiling" });
  expect(await outputs()).toEqual(["compiling"]);
  await panel.update(
    { type: "item", item: tool("1", { output: "built" }) },
    { type: "item", item: tool("2", { status: "failed", output: "no rule" }) },
  );
  expect(await outputs()).toEqual(["no rule"]);
  await panel.update({ type: "remove", id: "2" });
  await panel.page.getByRole("button", { name: "Run make" }).click();
  await expect.poll(outputs).toEqual(["built"]);
});

test("thinking folds when it ends, and obeys the setting", async () => {
  const panel = await Panel.open([{ id: "r", kind: "reasoning", text: "Hmm.", durationMs: null }]);
  const shown = (): Promise<string> => panel.page.locator(".items").innerText();
  expect(await shown()).toContain("Hmm.");
  await panel.update({ type: "item", item: { id: "r", kind: "reasoning", text: "Hmm.", durationMs: 2400 } });
  expect(await shown()).toBe("Thought for 2s");
  await panel.post({ type: "environment", environment: { ...READY, showThinking: false } });
  expect(await shown()).toBe("");
});

test("the composer sends on Enter, and loses no draft", async () => {
  const panel = await Panel.open();
  const box = panel.page.getByLabel("Message");
  await box.fill("one");
  await box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  for (const key of ["Shift+Enter", "2", "Enter"]) await box.press(key);
  expect(await panel.posted()).toEqual([{ type: "send", text: "one\n2" }]);

  await panel.post({ type: "restoreDraft", text: "refused" });
  await panel.update({
    type: "status",
    status: { ...IDLE, activity: { phase: "waiting", label: "Waiting", sinceMs: 0 } },
  });
  await box.press("Enter");
  await panel.page.getByRole("button", { name: "Stop" }).click();
  expect(await panel.posted()).toEqual([{ type: "stop" }]);
  await panel.page.reload();
  expect(await box.inputValue()).toBe("refused");
});
