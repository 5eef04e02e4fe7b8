import { expect, test } from "vitest";
import type { Item, Proposal } from "../../src/generated/protocol";
import { accessibilityFindings } from "../kit/chromium";
import { Panel, tool } from "../kit/panel";

function asking(id: string, proposal: Proposal): Item {
  return tool(id, { status: "awaitingApproval", approval: { id: `approval-${id}`, reason: null, proposal } });
}

function command(text: string): Proposal {
  return { kind: "command", command: text, cwd: "." };
}

function creation(...lines: string[]): Proposal {
  const counts = { added: lines.length, removed: 0 };
  const hunks = [{ oldStart: 1, newStart: 1, lines: lines.map((text) => ({ kind: "added" as const, text })) }];
  const file = { path: "a.js", absolutePath: "/project/a.js", kind: "create" as const, ...counts };
  return { kind: "edit", file, diff: { hunks, ...counts, omittedLines: 0, note: null } };
}

test("invisible characters are spelled out, and nothing is out of sight to the right", async () => {
  const { page } = await Panel.open([
    asking("1", command(`echo a\u202Eb\u001b[2K\r${" ".repeat(500)}end`)),
    asking("2", creation(`a\u200Bb\u00A0c\u{E0041}\u3164 é ${"x".repeat(300)}`)),
  ]);
  const named = ["U+202E", "U+001B", "U+000D", "U+200B", "U+00A0", "U+E0041", "U+3164"];
  expect(await page.locator(".hidden-character").allInnerTexts()).toEqual(named);
  expect(
    await page.locator(".approval").evaluateAll((cards) => cards.map((card) => card.scrollWidth - card.clientWidth)),
  ).toEqual([0, 0]);
  expect(await accessibilityFindings(page.locator("body"), ["color-contrast"])).toEqual([]);
});

test("keys meant for the composer approve nothing, and the keyboard can reject with a note", async () => {
  const panel = await Panel.open();
  const { keyboard } = panel.page;
  await panel.post({ type: "focus" });
  await panel.update({ type: "item", item: asking("1", command("make")) });
  for (const key of ["Space", "Enter", "Control+Enter"]) await keyboard.press(key);
  expect(await panel.posted()).toEqual([]);

  await keyboard.press("Shift+Tab");
  await keyboard.press("Enter");
  const note = panel.page.getByLabel("Note for the model");
  await note.waitFor();
  await keyboard.type("use just");
  await note.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  expect(await panel.posted()).toEqual([]);
  await keyboard.press("Enter");
  expect(await panel.posted()).toEqual([
    { type: "answer", approval: "approval-1", decision: { kind: "reject", note: "use just" } },
  ]);
  expect(await panel.page.evaluate(() => document.activeElement?.localName)).toBe("textarea");
});

test("a double click answers once", async () => {
  const panel = await Panel.open([asking("1", command("make"))]);
  await panel.page.getByRole("button", { name: "Run" }).dblclick();
  expect(await panel.posted()).toEqual([{ type: "answer", approval: "approval-1", decision: { kind: "approve" } }]);
});

test("a long diff says how much of it is folded", async () => {
  const { page } = await Panel.open([
    asking("1", creation(...Array.from({ length: 100 }, (_, line) => `line${line}`))),
  ]);
  await page.getByRole("button", { name: "60 lines not shown" }).click();
  await expect.poll(() => page.locator("tr.added").count()).toBe(100);
});
