import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { editorPath, findReference } from "../../src/editor/paths";
import { scratchFolder } from "../kit/scratch";

test("a canonical path is shown under the link that the folder was opened by", async () => {
  const folder = scratchFolder({ "real/a.txt": "", "really/b.txt": "" });
  const link = join(folder, "link");
  symlinkSync(join(folder, "real"), link, "junction");
  expect(await editorPath(join(folder, "real/a.txt"), [link])).toBe(join(link, "a.txt"));
  expect(await editorPath(join(folder, "really/b.txt"), [link])).toBe(join(folder, "really/b.txt"));
});

test("a reference is found in any folder of the workspace, and nowhere else", () => {
  const folder = scratchFolder({ "one/..a.txt": "", "two/b.txt": "", "outside.txt": "" });
  const roots = [join(folder, "one"), join(folder, "two")];
  expect(findReference("..a.txt", roots)).toBe(join(folder, "one/..a.txt"));
  expect(findReference("b.txt", roots)).toBe(join(folder, "two/b.txt"));
  expect(findReference("../outside.txt", roots)).toBeUndefined();
  expect(findReference(join(folder, "outside.txt"), roots)).toBeUndefined();
});
