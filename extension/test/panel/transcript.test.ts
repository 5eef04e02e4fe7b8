import { expect, test } from "vitest";
import type { Item, Notice } from "../../src/generated/protocol";
import { answer, Panel, READY, tool } from "../kit/panel";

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

test("a row says that secrets were masked", async () => {
  const masked = "Secrets in the result were masked.";
  const panel = await Panel.open([tool("ran", { masked })]);
  const row = panel.page.locator("[data-item=ran]");
  expect(await row.getByLabel(masked).count()).toBe(1);
  await row.getByRole("button").first().click();
  await expect.poll(() => row.locator(".reason").allInnerTexts()).toEqual([masked]);
});

test("a refused call shows why, and one that ran shows its rule and what cannot be undone", async () => {
  const irreversible = "It pushes.";
  const panel = await Panel.open([
    tool("refused", { status: "refused", output: "Use the script." }),
    tool("ran", { durationMs: 40, irreversible, allowedBy: "Allowed by rule 1." }),
  ]);
  const [refused, ran] = [panel.page.locator("[data-item=refused]"), panel.page.locator("[data-item=ran]")];
  expect(await refused.innerText()).toContain("Use the script.");
  expect(await ran.innerText()).toContain("40ms");
  await ran.getByRole("button").click();
  await expect.poll(() => ran.locator(".reason").allInnerTexts()).toEqual(["Allowed by rule 1.", irreversible]);
});

test("a notice sets names as code, and a standing problem is not repeated under it", async () => {
  const problem: Notice = { level: "error", text: "`alow` is no *effect*, nor is `", fixes: [] };
  const panel = await Panel.open([{ id: "1", kind: "notice", ...problem }]);
  await panel.post({
    type: "environment",
    environment: { ...READY, host: { kind: "ready", problems: [problem] } },
  });
  const alerts = panel.page.getByRole("alert");
  expect(await alerts.allInnerTexts()).toEqual(["alow is no *effect*, nor is `"]);
  expect(await alerts.locator("code").allInnerTexts()).toEqual(["alow"]);
  await panel.update(
    ...[answer("2", "Later."), answer("3", "Later.")].map((item) => ({ type: "item" as const, item })),
  );
  expect(await alerts.count()).toBe(2);
});

test("a command's output shows its end, and a file that was read can be opened", async () => {
  const panel = await Panel.open([
    tool("1", { status: "failed", output: `${"compiling\n".repeat(100)}1 failed` }),
    tool("2", { category: "read", subject: "src/a.rs" }),
  ]);
  const bottoms = await panel.page
    .locator(".output:visible, .output > pre")
    .evaluateAll((boxes) => boxes.map((box) => box.getBoundingClientRect().bottom));
  expect(bottoms[1]).toBeLessThan(bottoms[0] ?? 0);
  await panel.button("Open src/a.rs").click();
  expect(await panel.posted()).toEqual([{ type: "openReference", path: "src/a.rs", line: null }]);
});

test("thinking folds when it ends, and obeys the setting", async () => {
  const panel = await Panel.open([{ id: "r", kind: "reasoning", text: "Hmm.", durationMs: null }]);
  const shown = (): Promise<string> => panel.page.locator(".items").innerText();
  expect(await shown()).toContain("Hmm.");
  await panel.update({ type: "item", item: { id: "r", kind: "reasoning", text: "Hmm.", durationMs: 2400 } });
  expect(await shown()).toBe("Thought for 2s\nHmm.");
  expect(await panel.page.locator(".thoughts").count()).toBe(0);
  await panel.post({
    type: "environment",
    environment: { ...READY, settings: { showThinking: { value: false, description: "" } } },
  });
  expect(await shown()).toBe("");
});

test("Find reaches folded output and messages that are not drawn", async () => {
  const buried = tool("t", { output: `${"noise\n".repeat(200)}the a+b case\n${"noise\n".repeat(200)}` });
  const panel = await Panel.open([buried, ...many(3000), answer("last", "```js\nA+b; // a+b\n```")]);
  const { page } = panel;
  /** The item of the current match, provided that the match is what the user sees at that spot. */
  const visibleMatch = (): Promise<string | undefined> =>
    page.evaluate(() => {
      const [range] = (CSS.highlights.get("current-match") ?? []) as Iterable<Range>;
      const box = range?.getBoundingClientRect();
      const item = box && document.elementFromPoint(box.x + 1, box.y + 1)?.closest<HTMLElement>("[data-item]");
      return item ? `${item.dataset.item} ${range}` : undefined;
    });
  await page.keyboard.press("Control+f");
  await page.keyboard.type("a+b");
  await expect.poll(visibleMatch).toBe("last a+b");
  expect(await page.getByRole("search").innerText()).toBe("1 of 3");
  await page.keyboard.press("Enter");
  await expect.poll(visibleMatch).toBe("last A+b");
  await page.keyboard.press("Enter");
  await expect.poll(visibleMatch).toBe("t a+b");
  expect(await page.locator("[data-item]").count()).toBeLessThanOrEqual(60);

  await page.keyboard.press("Escape");
  await expect.poll(() => page.evaluate(() => CSS.highlights.size)).toBe(0);
  expect(await page.locator("textarea:focus").count()).toBe(1);
});
