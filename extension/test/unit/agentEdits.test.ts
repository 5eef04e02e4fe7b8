import { expect, test } from "vitest";
import { parse } from "yaml";
import { textChange } from "../../src/agents/textChange";
import { parseAgent, withValue } from "../../src/webview/agents/yamlEdits";
import { seeded } from "../kit/random";

const FILE = `# Reviews pull requests.
kind: Harness
name:   'reviewer'      # for --agent
description: >
    Reads a change
    and says what is wrong.


model:
    id: large           # the dear one
    options: { effort: high }
# No commands.
tools:
    - read              # always
    - search
loop:
    maxIterations: 3
`;

test.each([
  ["loop.maxIterations", 5, "maxIterations: 3", "maxIterations: 5"],
  ["loop.maxIterations", undefined, "loop:\n    maxIterations: 3\n", ""],
  ["model.id", "small", "large           #", "small #"],
  ["displayName", "true", "description:", 'displayName: "true"\ndescription:'],
  ["tools", ["read", "mcp:git"], "- search", "- mcp:git"],
  ["tools", undefined, "tools:\n    - read              # always\n    - search\n", ""],
  ["mode.initial", "plan", "loop:", "mode:\n    initial: plan\nloop:"],
])("setting %s to %j changes only its own lines", (key, value, before, after) => {
  expect(withValue(FILE, key, value)).toBe(FILE.replace(before, after));
});

test("an empty file or section takes a value", () => {
  expect(withValue("", "name", "a")).toBe("kind: Harness\nname: a\n");
  expect(withValue("name: a\nmodel:", "model.id", "b")).toBe("name: a\nmodel:\n  id: b\n");
});

test("only a well-formed mapping gets a form", () => {
  for (const text of ["name: [", "- a", "a: 1\na: 2", "a: 1\n---\nb: 2"]) expect(parseAgent(text)).toBeUndefined();
});

test("whatever is typed reads back the same, and the document gets exactly the new text", () => {
  const pieces = ["a", " ", "\n", "\t", "#", ": ", "- ", '"', "'", "\\", "é", "😀", "|", "---", "1", "null"];
  for (let seed = 0; seed < 40; seed++) {
    const random = seeded(seed);
    const key = ["instructions.agent", "description", "model.id"][seed % 3] ?? "";
    let [text, typed] = [FILE, ""];
    for (let step = 0; step < 12; step++) {
      typed += pieces[random(pieces.length)];
      const next = withValue(text, key, typed);
      expect(parseAgent(next)?.getIn(key.split(".")), next).toBe(typed);
      expect(parse(next)).toMatchObject({ name: "reviewer", tools: ["read", "search"] });
      const change = textChange(text, next);
      text = text.slice(0, change.start) + change.text + text.slice(change.end);
      expect(text).toBe(next);
    }
  }
});
