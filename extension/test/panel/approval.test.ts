import { expect, test } from "vitest";
import type { AllowOption, Item, Proposal } from "../../src/generated/protocol";
import { accessibilityFindings } from "../kit/chromium";
import { busy, Panel, tool } from "../kit/panel";

function asking(id: string, proposal: Proposal, always: AllowOption[] = []): Item {
  return tool(id, { status: "awaitingApproval", approval: { id: `approval-${id}`, reason: null, proposal, always } });
}

function command(text: string, outsideSandbox = false): Proposal {
  return { kind: "command", command: text, cwd: ".", outsideSandbox };
}

function creation(...lines: string[]): Proposal & { kind: "edit" } {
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

test("a fetch shows its host and all of its address, and says when a server chose it", async () => {
  const url = `https://docs.example/guide?q=${"x".repeat(400)}`;
  const fetch = (isRedirect: boolean): Proposal => ({ kind: "fetch", url, host: "docs.example", isRedirect });
  const panel = await Panel.open([asking("1", fetch(false)), asking("2", fetch(true))]);
  const card = panel.page.getByLabel("Approval to fetch a web page");
  expect(await card.locator(".path").innerText()).toBe("from docs.example");
  expect(await card.locator(".command").innerText()).toBe(url);
  expect(await card.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  await panel.page.getByLabel("Approval to follow a redirect").getByRole("button", { name: "Fetch" }).click();
  expect(await panel.posted()).toEqual([{ type: "answer", approval: "approval-2", decision: { kind: "approve" } }]);
});

test("keys meant for the composer approve nothing, and the keyboard can reject with a note", async () => {
  const panel = await Panel.open();
  const { keyboard } = panel.page;
  await panel.post({ type: "focus" });
  await panel.update({ type: "item", item: asking("1", command("make")) });
  for (const key of ["Space", "Enter", "Control+Enter"]) await keyboard.press(key);
  expect(await panel.posted()).toEqual([]);

  const box = panel.page.getByLabel("Message");
  await box.fill("");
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
  expect(await box.inputValue()).toBe("");
});

test("the calls behind a card do not push it out of view", async () => {
  const later = Array.from({ length: 100 }, (_, index) => tool(`later ${index}`, { status: "pending" }));
  const panel = await Panel.open([asking("1", command("make")), ...later]);
  await panel.update(busy("approval"));
  expect(await panel.page.locator(".items").innerText()).toMatch(/^Run a command.*100 more calls after this one$/is);
  await panel.update({ type: "item", item: tool("1", { status: "running" }) }, busy("tool"));
  expect(await panel.page.locator(".tool.pending").count()).toBeGreaterThan(50);
});

test("a double click answers once", async () => {
  const panel = await Panel.open([asking("1", command("make"))]);
  await panel.page.getByRole("button", { name: "Run" }).dblclick();
  expect(await panel.posted()).toEqual([{ type: "answer", approval: "approval-1", decision: { kind: "approve" } }]);
});

test("a long diff keeps its file in view, and says how much of it is folded", async () => {
  const { page } = await Panel.open([
    asking("1", creation(...Array.from({ length: 100 }, (_, line) => `line${line}`))),
  ]);
  await expect.poll(() => page.locator(".transcript").evaluate((each) => each.scrollTop)).toBeGreaterThan(100);
  expect((await page.locator(".path").boundingBox())?.y).toBeGreaterThan(0);
  await page.getByRole("button", { name: "60 lines not shown" }).click();
  await expect.poll(() => page.locator("tr.added").count()).toBe(100);
});

test("hunks are left out one by one, unless part of the diff is not there to see", async () => {
  const edit = creation("a");
  const hunks = [1, 20, 40].flatMap((start) =>
    edit.diff.hunks.map((hunk) => ({ ...hunk, oldStart: start, newStart: start })),
  );
  const panel = await Panel.open([
    asking("1", { ...edit, diff: { ...edit.diff, hunks } }),
    asking("2", { ...edit, diff: { ...edit.diff, hunks, omittedLines: 5 } }),
  ]);
  const boxes = await panel.page.getByRole("checkbox").all();
  expect(boxes).toHaveLength(3);
  for (const box of boxes) await box.uncheck();
  expect(await panel.button("Apply 0 of 3").isDisabled()).toBe(true);
  for (const name of ["Change 3", "Change 1"]) await panel.page.getByLabel(name).check();
  await panel.button("Apply 2 of 3").click();
  expect(await panel.posted()).toMatchObject([{ decision: { kind: "approveHunks", hunks: [0, 2] } }]);
});

test("several files are one card, which is answered whole", async () => {
  const { file, diff } = creation("export const low = 1;");
  const lines = [{ kind: "removed" as const, text: "const low = 1;" }];
  const removal = { ...diff, hunks: [1, 20].map((start) => ({ oldStart: start, newStart: start, lines })) };
  const at = (path: string): typeof file => ({ ...file, path, absolutePath: `/project/${path}` });
  const long = "src/some/deep/folder/of/the/project/range.js";
  const edits = [
    { file: at("limits.js"), diff },
    { file: { ...at(long), kind: "modify" as const, added: 0, removed: 2 }, diff: removal },
    { file: { ...at("old\u202E.js"), kind: "delete" as const, added: 0, removed: 2 }, diff: removal },
  ];
  const panel = await Panel.open([asking("1", { kind: "edits", edits }, [{ label: "edits", rule: null }])]);
  const card = panel.page.getByRole("region", { name: "Approval to change 3 files" });
  expect(await card.locator(".path").allInnerTexts()).toEqual(["limits.js", long, "oldU+202E.js"]);
  expect(await card.getByRole("table").count()).toBe(3);
  expect(await card.getByRole("checkbox").count()).toBe(0);
  expect(await card.locator("footer button").allInnerTexts()).toEqual([
    "Apply",
    "Reject",
    "Always allow",
    "Reject with a note",
  ]);
  expect(await card.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
  expect(await accessibilityFindings(panel.page.locator("body"), ["color-contrast"])).toEqual([]);

  await panel.button(`Open ${long} in diff editor`).click();
  await panel.button("Apply").click();
  expect(await panel.posted()).toEqual([
    {
      type: "openDiff",
      change: { item: "1", absolutePath: `/project/${long}`, approval: "approval-1", isEditable: false },
    },
    { type: "answer", approval: "approval-1", decision: { kind: "approve" } },
  ]);
});

test("a command can be edited, but not one that leaves the sandbox", async () => {
  const panel = await Panel.open([asking("1", command("make")), asking("2", command("make install", true))]);
  expect(await panel.page.getByRole("region", { name: "outside the sandbox" }).getByText("Edit").count()).toBe(0);
  await panel.button("Edit").click();
  await panel.page.locator(".approval textarea:focus").fill("make test");
  await panel.button("Run").click();
  expect(await panel.posted()).toMatchObject([
    { approval: "approval-1", decision: { kind: "approveEdited", text: "make test" } },
  ]);
});

test("Always allow shows the rule that it will write", async () => {
  const always = [
    { label: "this command", rule: '{"command":"make"}' },
    { label: "it in this conversation", rule: null },
  ];
  const panel = await Panel.open([asking("1", command("make"), always)]);
  await panel.button("Always allow").click();
  expect(await panel.page.locator("fieldset pre").innerText()).toBe('{"command":"make"}');
  await panel.page.getByLabel("project's rules").check();
  expect(await accessibilityFindings(panel.page.locator("body"), ["color-contrast"])).toEqual([]);
  await panel.button("Run and remember").click();
  await panel.page.getByLabel("in this conversation").check();
  await panel.button("Run and remember").click();
  expect(await panel.posted()).toMatchObject([
    { decision: { kind: "allowAlways", option: 0, inProject: true } },
    { decision: { kind: "allowAlways", option: 1, inProject: false } },
  ]);
});
