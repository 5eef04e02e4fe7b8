import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import makefile from "highlight.js/lib/languages/makefile";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";

const LANGUAGES = {
  bash,
  c,
  cpp,
  csharp,
  css,
  diff,
  dockerfile,
  go,
  ini,
  java,
  javascript,
  json,
  kotlin,
  makefile,
  markdown,
  php,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
};
for (const [name, grammar] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, grammar);
hljs.registerAliases(["shell", "console"], { languageName: "bash" });

/** A run of text with one style. */
export interface Span {
  text: string;
  classes: string;
}

/** Longer code stays plain, since colouring it would hold up typing. */
const MAX_CHARACTERS = 20_000;
const ESCAPES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** highlight.js knows its languages by their usual extensions too. */
export function languageOf(path: string): string {
  return path.split(/[\\/.]/).at(-1) ?? "";
}

/** Splits code into styled runs. The highlighter's HTML is only read here, and never reaches the page. */
export function highlight(code: string, language: string): Span[] {
  if (code.length > MAX_CHARACTERS || !hljs.getLanguage(language)) return [{ text: code, classes: "" }];
  const html = hljs.highlight(code, { language, ignoreIllegals: true }).value;
  const spans: Span[] = [];
  const scopes: string[] = [];
  for (const [, opened, text] of html.matchAll(/<span class="([^"]*)">|<\/span>|([^<]+)/g)) {
    if (opened !== undefined) scopes.push(opened);
    else if (text === undefined) scopes.pop();
    else spans.push({ text: text.replace(/&[^;]+;/g, (name) => ESCAPES[name] ?? name), classes: scopes.at(-1) ?? "" });
  }
  return spans;
}

/** Highlights lines together, so that a string or comment may span several. */
export function highlightLines(lines: string[], language: string): Span[][] {
  const result: Span[][] = [[]];
  for (const { text, classes } of highlight(lines.join("\n"), language)) {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) result.push([]);
      if (piece) result.at(-1)?.push({ text: piece, classes });
    }
  }
  return result;
}
