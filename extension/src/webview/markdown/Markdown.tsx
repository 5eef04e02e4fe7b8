// Markdown is lexed to tokens and drawn as our own nodes, so a model's text never becomes markup.

import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { post } from "../bridge";
import { CodeBlock } from "../code/CodeBlock";
import { Icon } from "../controls";
import { lex, StreamingLexer } from "./blocks";
import { codeReference, type FileReference, fileReference, webUrl } from "./targets";

/** Anything nested deeper is shown as it was written. */
const MAX_DEPTH = 24;

export function Markdown({ text, streaming }: { text: string; streaming: boolean }): JSX.Element {
  const lexer = useMemo(() => new StreamingLexer(), []);
  // The finished text is lexed whole, since a link's definition may follow its use.
  const blocks = useMemo(() => (streaming ? lexer.lex(text) : lex(text)), [lexer, text, streaming]);
  return (
    <div class="markdown">
      {blocks.map((token) => (
        <Block token={token} />
      ))}
    </div>
  );
}

function Block({ token }: { token: Token }): JSX.Element {
  return useMemo(() => <>{render(token, 0)}</>, [token]);
}

/** The parser sees one entity at a time, in a document that runs and loads nothing. */
function decodeEntities(text: string): string {
  return text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent,
  );
}

function render(token: Token, depth: number): ComponentChildren {
  if (depth > MAX_DEPTH) return token.raw;
  const inner = (tokens: Token[]): ComponentChildren => tokens.map((child) => render(child, depth + 1));
  const known = token as MarkedToken;
  switch (known.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{inner(known.tokens)}</p>;
    case "heading":
      return h(`h${known.depth}`, null, inner(known.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(known.type, null, inner(known.tokens));
    case "hr":
    case "br":
      return h(known.type, null);
    case "list": {
      const entries = known.items.map((item) => <li class={item.task ? "task" : undefined}>{inner(item.tokens)}</li>);
      return known.ordered ? <ol start={Number(known.start)}>{entries}</ol> : <ul>{entries}</ul>;
    }
    case "checkbox":
      return (
        <Icon name={known.checked ? "pass-filled" : "circle-large-outline"} label={known.checked ? "Done" : "To do"} />
      );
    case "table":
      return table(known, inner);
    case "code":
      return <CodeBlock code={known.text} language={known.lang?.split(/\s/)[0] ?? ""} />;
    case "codespan": {
      const reference = codeReference(known.text);
      const code = <code>{known.text}</code>;
      return reference ? fileLink(reference, code) : code;
    }
    case "link":
      return link(known, inner(known.tokens));
    // An image is never loaded: its URL could carry the conversation off to a stranger's server.
    case "image":
      return link(known, known.text || known.href);
    case "text":
      return known.tokens ? inner(known.tokens) : decodeEntities(known.text);
    case "escape":
      return known.text;
    case "html":
      if (/^<br\s*\/?>$/i.test(known.raw)) return <br />;
      return known.block ? <p class="verbatim">{known.raw.trimEnd()}</p> : known.raw;
    default:
      return token.raw;
  }
}

function link({ href, raw }: Tokens.Link | Tokens.Image, label: ComponentChildren): ComponentChildren {
  const url = webUrl(href);
  if (url) {
    return (
      <a href={url} title={url}>
        {label}
      </a>
    );
  }
  const reference = fileReference(href);
  return reference ? fileLink(reference, label) : raw;
}

function fileLink(reference: FileReference, label: ComponentChildren): JSX.Element {
  const open = (event: Event): void => {
    // The label may hold a reference of its own.
    event.stopPropagation();
    post({ type: "openReference", ...reference });
  };
  return (
    <button type="button" class="link" title={`Open ${reference.path}`} onClick={open}>
      {label}
    </button>
  );
}

function table({ header, rows }: Tokens.Table, inner: (tokens: Token[]) => ComponentChildren): JSX.Element {
  const row = (tag: "th" | "td", cells: Tokens.TableCell[]): JSX.Element => (
    <tr>{cells.map((cell) => h(tag, { class: `align-${cell.align ?? "left"}` }, inner(cell.tokens)))}</tr>
  );
  return (
    <div class="table-scroll" tabIndex={0}>
      <table>
        <thead>{row("th", header)}</thead>
        <tbody>{rows.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  );
}
