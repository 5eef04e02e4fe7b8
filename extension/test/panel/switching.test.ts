import { expect, test } from "vitest";
import type { Status } from "../../src/generated/protocol";
import { imageFile, PNG } from "../kit/image";
import { IDLE, Panel, snapshotOf, user } from "../kit/panel";

const IMAGE = { name: "a.png", base64: PNG.toString("base64") };

test("text and images stay with their chat, and a fresh snapshot leaves the typing alone", async () => {
  const panel = await Panel.open();
  const box = panel.page.getByLabel("Message", { exact: true });
  await panel.post({ type: "addToDraft", text: "mine", images: [IMAGE] });
  await panel.show("c", { draft: "mi" });
  expect(await box.inputValue()).toBe("mine");

  await panel.show("other", { draft: "theirs" });
  await panel.post({ type: "draft", conversation: "c", text: "typed in the tab" });
  expect(await box.inputValue()).toBe("theirs");
  expect(await panel.button("Remove a.png").count()).toBe(0);
  await panel.show("c", { draft: "mine" });
  expect(await box.inputValue()).toBe("mine");
  expect(await panel.button("Remove a.png").count()).toBe(1);
  expect(await panel.drafts()).toEqual({ c: "mine" });
});

test("what is typed before a chat is open, or in one that is gone, is kept", async () => {
  const panel = await Panel.open(null);
  const box = panel.page.getByLabel("Message", { exact: true });
  await box.fill("new");
  await panel.show("c", { draft: "old" });
  expect(await box.inputValue()).toBe("old\n\nnew");
  await panel.post({ type: "snapshot", snapshot: snapshotOf("next"), replaces: "c" });
  expect(await panel.drafts()).toEqual({ c: "old\n\nnew", next: "old\n\nnew" });
});

test("a refused message, a slow image and a half-edited queued text return to their own chat", async () => {
  const panel = await Panel.open();
  const box = panel.page.getByLabel("Message", { exact: true });
  const status = { ...IDLE, queued: [{ id: "q", text: "queued", images: 0 }] };
  await panel.update({ type: "status", status });
  await panel.page.getByText("Queued until you send again").waitFor();
  await panel.button("Edit the queued text").click();
  await panel.page.getByLabel("Queued text", { exact: true }).fill("edited");
  await panel.page.locator("input[type=file]").setInputFiles([imageFile("a.png", PNG)]);

  await panel.show("other", { status });
  await panel.reply("image/check", { result: null });
  await panel.post({ type: "addToDraft", conversation: "c", text: "refused", images: [], refusal: "Too long." });
  expect(await box.inputValue()).toBe("");
  expect(await panel.page.locator(".attachments, .queued textarea").count()).toBe(0);

  await panel.show("c");
  expect(await panel.drafts()).toEqual({ c: "edited\n\nrefused" });
  expect(await panel.button("Remove a.png").count()).toBe(1);
  expect(await panel.page.getByText("Too long.").count()).toBe(1);
});

test("Down does not bring another chat's hidden draft back", async () => {
  const panel = await Panel.open([user("1", "same")]);
  const box = panel.page.getByLabel("Message", { exact: true });
  await box.fill("mine");
  for (const key of ["Home", "ArrowUp"]) await box.press(key);
  await panel.show("other", { draft: "same" });
  for (const key of ["End", "ArrowDown"]) await box.press(key);
  await panel.drawn();
  expect(await box.inputValue()).toBe("same");
});

test("the model chip and the warning about images are those of the chat on show", async () => {
  const on = (model: string): Status => ({
    ...IDLE,
    endpoint: { provider: "openai", origin: "http://127.0.0.1", model },
  });
  const panel = await Panel.open(null);
  await panel.show("c", { status: on("blind") });
  await panel.post({ type: "addToDraft", text: "", images: [IMAGE] });
  await panel.reply("models/describe", { result: { supportsImages: false } });
  await panel.page.getByText("blind cannot see images").waitFor();

  await panel.post({ type: "addToDraft", conversation: "other", text: "", images: [IMAGE] });
  await panel.show("other", { status: on("sighted") });
  expect(await panel.page.locator(".model").innerText()).toBe("sighted");
  expect(await panel.page.getByText("cannot see images").count()).toBe(0);
});
