import { expect, test } from "vitest";
import { accessibilityFindings } from "../kit/chromium";
import { imageFile, PNG } from "../kit/image";
import { busy, IDLE, Panel, user } from "../kit/panel";

const IMAGE = { name: "a.png", base64: PNG.toString("base64") };

test("Enter sends, but not IME text, and a refused message comes back", async () => {
  const panel = await Panel.open();
  const box = panel.page.getByLabel("Message");
  await box.fill("one");
  await box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  for (const key of ["Shift+Enter", "2", "Enter"]) await box.press(key);
  expect(await panel.posted()).toEqual([{ type: "send", text: "one\n2", images: [] }]);

  await panel.post({ type: "addToDraft", text: "refused", images: [], refusal: "It is open elsewhere." });
  expect(await panel.page.getByRole("alert").innerText()).toBe("It is open elsewhere.");
  await panel.update(busy("waiting"));
  await panel.button("Stop").click();
  expect(await panel.posted()).toEqual([{ type: "command", name: "stop" }]);
  expect(await box.inputValue()).toBe("refused");
});

test("Up steps through earlier prompts, and Down brings the draft back", async () => {
  const panel = await Panel.open([user("1", "first"), user("2", "second\nline"), user("3", "first")]);
  const box = panel.page.getByLabel("Message", { exact: true });
  await box.fill("mine");
  const seen: string[] = [];
  for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "ArrowDown", "ArrowDown"]) {
    await box.press(key);
    await panel.drawn();
    seen.push(await box.inputValue());
  }
  // The first Up only moves the caret to the start.
  expect(seen).toEqual(["mine", "first", "second\nline", "first", "mine"]);
});

test("a slash offers commands, and other text that starts with one is a message", async () => {
  const panel = await Panel.open();
  const box = panel.page.getByLabel("Message");
  await box.fill("/c");
  expect(await panel.page.locator("[role=option] .label").allInnerTexts()).toEqual(["/clear", "/compact", "/context"]);
  expect(await accessibilityFindings(panel.page.locator("body"), ["color-contrast"])).toEqual([]);
  await box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  for (const key of ["ArrowDown", "Enter"]) await box.press(key);
  await box.fill("/etc/hosts is wrong");
  await box.press("Enter");
  expect(await panel.posted()).toEqual([
    { type: "command", name: "compact" },
    { type: "send", text: "/etc/hosts is wrong", images: [] },
  ]);

  await box.fill("/plan a new parser");
  await box.press("Enter");
  expect(await panel.posted()).toEqual([{ type: "send", text: "a new parser", images: [], mode: "plan" }]);

  await box.fill("/clear ");
  await panel.button("Send").click();
  expect(await panel.posted()).toEqual([{ type: "command", name: "newTask" }]);
  expect(await box.inputValue()).toBe("");

  await box.fill("/help");
  await box.press("Enter");
  await panel.page.getByRole("dialog", { name: "Commands and keys" }).waitFor();
  await panel.page.keyboard.press("Escape");
  await panel.page.locator("textarea:focus").waitFor();
});

test("images are pasted, dropped or chosen, a refusal gives its reason, and one alone is a message", async () => {
  const panel = await Panel.open();
  const { page } = panel;
  for (const type of ["paste", "drop"]) {
    await page.getByLabel("Message").evaluate(
      (box, { type, bytes }) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], `${type}.png`));
        const init = { bubbles: true, clipboardData: data, dataTransfer: data };
        box.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
      },
      { type, bytes: [...PNG] },
    );
    expect(await panel.reply("image/check", { result: null })).toEqual({ ...IMAGE, name: `${type}.png` });
  }
  await page.locator("input[type=file]").setInputFiles([imageFile("notes.txt", Buffer.from("text"))]);
  await panel.drawn();
  expect(await panel.button("Send").isDisabled()).toBe(true);
  await panel.reply("image/check", { error: "notes.txt is no image." });
  expect(await page.getByRole("alert").allInnerTexts()).toEqual([
    "notes.txt is no image.",
    "The offline planner cannot see images.",
  ]);

  await panel.button("Remove paste.png").click();
  await panel.button("Send").click();
  expect((await panel.posted()).at(-1)).toEqual({ type: "send", text: "", images: [{ ...IMAGE, name: "drop.png" }] });
  expect(await page.locator(".attachments").count()).toBe(0);
});

test("the warning about images follows the model", async () => {
  const panel = await Panel.open();
  await panel.post({ type: "addToDraft", text: "", images: [IMAGE] });
  await panel.reply("models/describe", { result: {} });
  for (const [supportsImages, warnings] of [
    [false, 1],
    [null, 0],
    [true, 0],
  ] as const) {
    const endpoint = { provider: "openai", origin: "http://127.0.0.1", model: `sees-${supportsImages}` } as const;
    await panel.update({ type: "status", status: { ...IDLE, endpoint } });
    await panel.reply("models/describe", { result: { supportsImages } });
    expect(await panel.page.getByText("cannot see images").count()).toBe(warnings);
  }
});

test("@ completes a path at the caret, and quotes one with a space", async () => {
  const panel = await Panel.open();
  const box = panel.page.getByLabel("Message");
  await box.fill("mail a@b.c about  please");
  for (const _ of " please") await box.press("ArrowLeft");
  await box.press("@");
  await panel.reply("files/find", { result: [{ path: "docs", isFolder: true }] });
  await box.press("Tab");
  const result = [{ path: "docs/a b.md", isFolder: false }];
  expect(await panel.reply("files/find", { result })).toEqual({ query: "docs/" });
  await box.press("Enter");
  await box.press("!");
  expect(await box.inputValue()).toBe('mail a@b.c about @"docs/a b.md" ! please');
  expect(await panel.posted()).toEqual([]);
});
