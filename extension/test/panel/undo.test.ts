import { expect, test } from "vitest";
import type { UndoFile, UndoPreview } from "../../src/generated/protocol";
import { PNG } from "../kit/image";
import { Panel } from "../kit/panel";

function file(path: string, facts: Partial<UndoFile> = {}): UndoFile {
  return {
    path,
    absolutePath: `/p/${path}`,
    outcome: "restore",
    change: "modify",
    reason: null,
    uncertain: false,
    ...facts,
  };
}

function preview(fingerprint: string, files: UndoFile[], rewinds = false): { result: UndoPreview } {
  return { result: { title: "Revert a task", files, rewinds, fingerprint } };
}

test("a revert applies what was shown, less what was unticked, and looks again if that has changed", async () => {
  const panel = await Panel.open();
  const target = { kind: "lastTask", absolutePath: null } as const;
  await panel.post({ type: "undo", target });
  const files = [
    file("a"),
    file("b", { uncertain: true }),
    file("c", { outcome: "conflict", change: null, reason: "you changed it" }),
  ];
  await panel.reply("undo/preview", preview("first", files));
  expect(await panel.page.getByRole("listitem").allInnerTexts()).toEqual([
    expect.stringContaining("Someone else may have made"),
    expect.stringContaining("Left as it is: you changed it"),
    expect.stringContaining("Will be restored"),
  ]);
  await panel.page.getByLabel("Someone else may have made").uncheck();
  await panel.button("Revert").click();
  expect(await panel.reply("undo/apply", { error: "The files have changed." })).toEqual({
    target,
    fingerprint: "first",
    skip: ["/p/b"],
  });
  expect(await panel.button("Revert").isDisabled()).toBe(true);
  await panel.reply("undo/preview", preview("second", files));
  await panel.button("Revert").click();
  expect(await panel.reply("undo/apply", { result: {} })).toMatchObject({ fingerprint: "second", skip: ["/p/b"] });
  await panel.page.getByRole("dialog").waitFor({ state: "detached" });
});

test("Edit rewinds, with or without the files, and brings back the text and its image", async () => {
  const panel = await Panel.open([{ id: "1", kind: "user", text: "Look", images: ["hash"] }]);
  const image = { result: `data:image/png;base64,${PNG.toString("base64")}` };
  await panel.reply("image/get", image);
  await panel.button("Edit message").click();
  await panel.reply("undo/preview", preview("with", [file("a")], true));
  await panel.page.getByLabel("Rewind the files too").uncheck();
  expect(await panel.button("Rewind and edit").isDisabled()).toBe(true);
  await panel.reply("undo/preview", preview("without", [], true));
  await panel.button("Rewind and edit").click();
  await panel.reply("image/get", image);
  expect(await panel.reply("undo/apply", { result: {} })).toMatchObject({
    target: { files: false, conversation: true },
    fingerprint: "without",
  });
  await panel.page.locator("textarea:focus").press("Enter");
  expect((await panel.posted()).at(-1)).toMatchObject({ text: "Look", images: [{ base64: PNG.toString("base64") }] });
});

test("a preview does not outlive its conversation", async () => {
  const panel = await Panel.open();
  await panel.post({ type: "undo", target: { kind: "lastTask", absolutePath: null } });
  await panel.reply("undo/preview", preview("first", [file("a")]));
  await panel.show("other");
  expect(await panel.page.getByRole("dialog").count()).toBe(0);
});
