import { expect, test } from "vitest";
import type { Item } from "../../src/generated/protocol";
import { answer, Panel, tool, user } from "../kit/panel";
import { seeded } from "../kit/random";

const MARKUP = [
  "<script>window.ran = true</script>",
  '<img src="/pixel" onerror="window.ran = true">',
  "text <iframe src=/frame></iframe> <svg onload=ran=true> <style>*{display:none}</style>",
  '<form action="/form"><button>Apply</button></form>',
  "[a](javascript:ran=true) [b](command:workbench.action.quit) [c](data:text/html,x) <vscode://a/b>",
  "[d](&#106;avascript:ran=true) ![e](/image)",
  "[f]\n\n[f]: javascript:ran=true",
  "&lt;img src=/entity&gt; `<img src=/code>`",
  "| <img src=/cell> |\n| - |\n| <a href=/cell>x</a> |",
  `${">".repeat(6000)} deep`,
];

test("markup in a model's text stays text", async () => {
  const { page } = await Panel.open(MARKUP.map((text, index) => answer(`${index}`, text)));
  const tags = await page.locator(".markdown *").evaluateAll((all) => [...new Set(all.map((each) => each.localName))]);
  expect(["p", "code", "div", "table", "thead", "tbody", "tr", "th", "td", "blockquote"]).toEqual(
    expect.arrayContaining(tags),
  );
  expect(await page.evaluate("window.ran")).toBeUndefined();
  expect(await page.locator(".markdown").first().innerText()).toBe(MARKUP[0]);
  expect(await page.locator(".markdown").nth(7).innerText()).toBe("<img src=/entity> <img src=/code>");
});

test("markup stays text in every kind of item, however it is cut and mixed", async () => {
  const pieces = [
    ...MARKUP.slice(0, -1).flatMap((text) => text.split(/(?=[<[ ])/)),
    "\n\n",
    "```",
    "\n- ",
    "\n> ",
    "**",
    "](",
    "![x](https://example.test/x)",
  ];
  const random = seeded(1);
  const panel = await Panel.open();
  for (let round = 0; round < 25; round++) {
    const text = Array.from({ length: 60 }, () => pieces[random(pieces.length)]).join("");
    const asking = { id: `${round}`, reason: text, always: [] };
    const items: Item[] = [
      user("0", text),
      answer("1", text, round % 2 === 0),
      { id: "2", kind: "reasoning", text, durationMs: null },
      { id: "3", kind: "notice", level: "error", text, fixes: [] },
      tool("4", { status: "failed", subject: text, output: text, prose: text, irreversible: text }),
      tool("5", { approval: { ...asking, proposal: { kind: "question", question: text, options: [text] } } }),
      tool("6", { approval: { ...asking, proposal: { kind: "call", tool: text, arguments: text } } }),
    ];
    await panel.update(...items.map((item) => ({ type: "item" as const, item })));
    const active =
      ':is(script, img, iframe, svg, style, form, [src], [style], [onerror], [onload], a:not([href^="https://"]))';
    expect(await panel.page.locator(`.items ${active}`).count(), text).toBe(0);
  }
  expect(await panel.page.locator("[data-item]").count()).toBe(7);
});

test("Markdown is typeset, and its code and references can be used", async () => {
  const code = 'if a < b:\n    print("&amp;")';
  const text = `## Plan &amp; more\n\n3. one\n   - [x] two\n\n| n |\n| -: |\n| 1 |\n\n![chart](https://example.test/c.png) in \`src/a.py:7\`\n\n\`\`\`python\n${code}\n\`\`\``;
  const panel = await Panel.open([answer("a", text)]);
  const { page } = panel;
  expect(await page.getByRole("heading").innerText()).toBe("Plan & more");
  expect(await page.locator("ol[start='3'] ul li").textContent()).toBe("two");
  expect(await page.locator("td.align-right").innerText()).toBe("1");
  expect(await page.getByRole("link", { name: "chart" }).getAttribute("href")).toBe("https://example.test/c.png");
  expect(await page.locator("pre").textContent()).toBe(code);
  expect(await page.locator("pre .hljs-keyword").innerText()).toBe("if");

  for (const name of ["src/a.py:7", "Insert at cursor", "Copy code", "Copy as Markdown"])
    await page.getByRole("button", { name }).click();
  expect(await panel.posted()).toEqual([
    { type: "openReference", path: "src/a.py", line: 7 },
    { type: "insert", text: code },
    { type: "copy", id: 1, text: code },
    { type: "copy", id: 2, text },
  ]);
  expect(await panel.button("Copied").count()).toBe(0);
  await panel.post({ type: "reply", id: 1 });
  await panel.button("Copied").waitFor();
});
