import type { Token } from "marked";
import { expect, test } from "vitest";
import { lex, StreamingLexer } from "../../src/webview/markdown/blocks";
import { codeReference, fileReference, webUrl } from "../../src/webview/markdown/targets";
import { seeded } from "../kit/random";

const PIECES = [
  "# Title",
  "Some *text*",
  "- item",
  "  - nested",
  "1. first",
  "> quote",
  "```js",
  "```",
  "| a | b |",
  "|---|---|",
  "---",
  "",
  "",
];

function outline(tokens: Token[]): string[] {
  return tokens.filter(({ type }) => type !== "space").map(({ type, raw }) => `${type} ${raw.trim()}`);
}

test("a text that arrives in pieces has the blocks of the whole", () => {
  for (let seed = 0; seed < 300; seed++) {
    const random = seeded(seed);
    const text = Array.from({ length: 25 }, () => PIECES[random(PIECES.length)]).join(seed % 2 ? "\n" : "\r\n");
    const lexer = new StreamingLexer();
    for (let end = 0; end < text.length; end += 1 + random(9)) lexer.lex(text.slice(0, end));
    expect(outline(lexer.lex(text)), JSON.stringify(text)).toEqual(outline(lex(text)));
  }
});

test("finished blocks are not lexed again, unless the text is replaced", () => {
  const lexer = new StreamingLexer();
  const [first] = lexer.lex("one\n\ntwo\n\nthree\n\nfo");
  expect(lexer.lex("one\n\ntwo\n\nthree\n\nfour")[0]).toBe(first);
  expect(outline(lexer.lex("other"))).toEqual(["paragraph other"]);
});

test("only web addresses are links", () => {
  expect(webUrl("HTTPS://example.test/a b")).toBe("https://example.test/a%20b");
  for (const href of [
    "javascript:void(0)",
    "command:a.b",
    "file:///a",
    "vscode://a",
    "data:,a",
    "//example.test",
    "http://",
  ]) {
    expect(webUrl(href), href).toBeUndefined();
  }
});

test("file references carry their line", () => {
  expect(codeReference("src/größe.rs:12:5")).toEqual({ path: "src/größe.rs", line: 12 });
  expect(codeReference("C:\\app\\a.ts:3")).toEqual({ path: "C:\\app\\a.ts", line: 3 });
  expect(fileReference("a.py#L3-L9")).toEqual({ path: "a.py", line: 3 });
  for (const text of ["items.length", "a / b.c", "1/2.5", "//server/a.ts", "command:a.b"]) {
    expect(codeReference(text), text).toBeUndefined();
  }
});
