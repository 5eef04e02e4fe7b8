import { expect, test } from "vitest";
import type { Item, TodoProgress } from "../../src/generated/protocol";
import type { Talk } from "../../src/labels";
import { busy, IDLE, Panel, READY, tool } from "../kit/panel";

function asking(id: string, proposal: Talk): Item {
  return tool(id, { status: "awaitingApproval", approval: { id, reason: null, proposal, always: [] } });
}

test("a question takes an option or words, and a plan is approved, changed or put off", async () => {
  const panel = await Panel.open([
    asking("q", { kind: "question", question: "Which **one**?", options: ["Red", "Blue"] }),
    asking("p", { kind: "plan", plan: "1. Paint" }),
  ]);
  await panel.button("Blue").click();
  const changes = panel.page.getByLabel("Ask for changes");
  await changes.press("Enter");
  await changes.fill("Sand first");
  await changes.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await changes.press("Enter");
  expect(await panel.page.getByLabel("Message").inputValue()).toBe("");
  for (const name of ["Not now", "Carry it out"]) await panel.button(name).click();
  expect(await panel.posted()).toMatchObject([
    { approval: "q", decision: { kind: "reject", note: "Blue" } },
    { approval: "p", decision: { kind: "reject", note: "Sand first" } },
    { approval: "p", decision: { kind: "reject", note: null } },
    { approval: "p", decision: { kind: "approve" } },
  ]);
  await panel.update({ type: "item", item: tool("q", { prose: "Which **one**?" }) });
  expect(await panel.page.locator(".prose strong").innerText()).toBe("one");
});

test("a queued message is edited or removed, and an edit that comes too late returns to the composer", async () => {
  const panel = await Panel.open();
  await panel.update(busy("tool", { queued: [{ id: "1", text: "also", images: 0 }] }));
  const field = panel.page.getByRole("textbox", { name: "Queued text" });
  await panel.button("Edit the queued text").click();
  await field.fill("also this");
  await field.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await field.press("Enter");
  await panel.button("Remove from the queue").click();
  expect(await panel.posted()).toMatchObject([
    { id: "1", text: "also this" },
    { id: "1", text: null },
  ]);

  await panel.button("Edit the queued text").click();
  await field.fill("too late");
  await panel.update(busy("waiting"));
  expect(await panel.page.getByLabel("Message").inputValue()).toBe("too late");
});

test("todos show their progress, and why some were left", async () => {
  const todos: TodoProgress = {
    todos: [
      { text: "Sand", status: "done" },
      { text: "Paint", status: "inProgress" },
    ],
    round: 10,
    maxRounds: 10,
    mode: "ask",
  };
  const panel = await Panel.open();
  await panel.update(busy("tool", { todos }));
  await panel.button("Todos 1/2 done · round 10/10 · Ask").click();
  expect(await panel.page.getByRole("listitem").allInnerTexts()).toEqual(["Sand", "Paint"]);
  const end = { outcome: "stoppedShort", steps: 1, usage: IDLE.usage, durationMs: 0, todos } as const;
  await panel.update(
    { type: "item", item: { id: "e", kind: "taskEnd", changes: [], ...end } },
    { type: "status", status: IDLE },
  );
  expect(await panel.page.locator(".todos").innerText()).toContain("used all its rounds");
});

test("only a skill that is on is a command", async () => {
  const panel = await Panel.open();
  const skills = ["deploy", "debug"].map((name) => ({
    name,
    description: "",
    absolutePath: "",
    enabled: name === "debug",
  }));
  await panel.post({ type: "environment", environment: { ...READY, skills } });
  const box = panel.page.getByLabel("Message");
  await box.fill("/de");
  await box.press("Enter");
  await box.pressSequentially("it");
  await box.press("Enter");
  expect(await panel.posted()).toEqual([{ type: "send", text: "/debug it", images: [] }]);
});
