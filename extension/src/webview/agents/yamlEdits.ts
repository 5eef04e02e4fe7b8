// Changes one key of an agent file, and leaves the comments and layout of the rest as they were.

import { applyPatch, structuredPatch } from "diff";
import { type Document, isMap, isNode, isScalar, isSeq, parseDocument, Scalar, type YAMLMap } from "yaml";
import schema from "../../generated/agent.schema.json";

export type Value = string | number | boolean | string[];

const KEY_ORDER = Object.keys(schema.properties);

/** Undefined unless the text is a well-formed mapping, or empty. */
export function parseAgent(text: string): Document | undefined {
  const document = parseDocument(text);
  return document.errors.length === 0 && (document.contents === null || isMap(document.contents))
    ? document
    : undefined;
}

/** Sets the dotted `key`, or with undefined removes it, and the sections that this leaves empty. */
export function withValue(text: string, key: string, value: Value | undefined): string {
  const style = {
    indent: /^( +)[^\s#]/m.exec(text)?.[1]?.length ?? 2,
    indentSeq: !/^- /m.test(text),
    flowCollectionPadding: false,
    doubleQuotedAsJSON: true,
    lineWidth: 0,
  };
  const document: Document = parseDocument(text);
  const before = document.toString(style);
  const root = isMap(document.contents) ? document.contents : document.createNode({ kind: "Harness" });
  document.contents = root;
  change(document, root, key.split("."), value);
  const after = document.toString(style);

  // Printing evens out spacing and refolds text everywhere, so only the lines that differ are carried over.
  const compareLine = (_: number, line: string | undefined, __: string, wanted: string): boolean =>
    line?.replace(/\s/g, "") === wanted.replace(/\s/g, "");
  for (const context of [1, 0]) {
    const patch = structuredPatch("", "", before, after, "", "", { context });
    const patched = applyPatch(text.replace(/\n?$/, "\n"), patch, { compareLine });
    if (patched && parseAgent(patched)?.toString(style) === after) return patched;
  }
  return after;
}

function change(document: Document, map: YAMLMap, [key = "", ...rest]: string[], value: Value | undefined): void {
  const node = map.get(key, true);
  if (rest.length > 0) {
    const section = isMap(node) ? node : document.createNode({});
    change(document, section, rest, value);
    if (section.items.length === 0) remove(map, key);
    else put(document, map, key, section);
  } else if (value === undefined) {
    remove(map, key);
  } else if (Array.isArray(value) && isSeq(node)) {
    const known = node.items.filter(isScalar);
    node.items = value.map((entry) => known.find((item) => item.value === entry) ?? new Scalar(entry));
  } else {
    const fresh = Object.assign(document.createNode(value), { comment: isNode(node) ? node.comment : undefined });
    // The library prints a wrong indentation mark on a block that begins with a blank.
    if (isScalar(fresh) && /^\s/.test(String(value))) fresh.type = Scalar.QUOTE_DOUBLE;
    put(document, map, key, fresh);
  }
}

/** A new key goes where the schema has it. */
function put(document: Document, map: YAMLMap, key: string, node: unknown): void {
  if (map.has(key)) {
    map.set(key, node);
    return;
  }
  const rank = KEY_ORDER.indexOf(key);
  const last = map.items.findLastIndex((pair) => rank < 0 || KEY_ORDER.indexOf(String(pair.key)) < rank);
  map.items.splice(last + 1, 0, document.createPair(key, node));
}

/** The comment above a key may be about more than that key, so it stays. */
function remove(map: YAMLMap, key: string): void {
  const index = map.items.findIndex((pair) => String(pair.key) === key);
  const gone = index < 0 ? undefined : map.items.splice(index, 1)[0]?.key;
  if (!isNode(gone) || !gone.commentBefore) return;
  const next = map.items[index]?.key;
  const above = (comment?: string | null): string => [gone.commentBefore, comment].filter(Boolean).join("\n");
  if (isNode(next)) Object.assign(next, { commentBefore: above(next.commentBefore), spaceBefore: gone.spaceBefore });
  else map.comment = above(map.comment);
}
