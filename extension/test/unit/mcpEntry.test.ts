import { expect, test } from "vitest";
import { entryWith, fieldsOf } from "../../src/webview/mcp/entry";

const LOCAL = { command: "run", args: ["", "two\nlines", " padded "], env: { PORT: 80 }, timeout: 5 };

test("an edit keeps what it did not touch, even what the form cannot spell", () => {
  expect(entryWith(LOCAL, { ...fieldsOf(LOCAL), command: " walk " })).toEqual({ ...LOCAL, command: "walk" });
});

test("an emptied field leaves its key out", () => {
  expect(entryWith(LOCAL, { ...fieldsOf(LOCAL), env: "\n" })).not.toHaveProperty("env");
});

test("another transport drops the keys of the first", () => {
  const fields = { ...fieldsOf(LOCAL), type: "http", url: "http://127.0.0.1/mcp", headers: "Origin: http://a:1\n\n" };
  expect(entryWith(LOCAL, fields)).toEqual({
    type: "http",
    url: "http://127.0.0.1/mcp",
    headers: { Origin: "http://a:1" },
    timeout: 5,
  });
});
