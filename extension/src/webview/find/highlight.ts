import { MAX_MATCHES, type Match } from "./matches";

/** The matches in an element's text, which may each span several nodes, as in coloured code. */
function rangesIn(element: Element, pattern: RegExp): Range[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let node = walker.nextNode() as Text;
  let passed = 0;
  const pointAt = (offset: number): [Text, number] => {
    while (offset > passed + node.length) {
      passed += node.length;
      node = walker.nextNode() as Text;
    }
    return [node, offset - passed];
  };
  const ranges: Range[] = [];
  for (const { index, 0: text } of element.textContent.matchAll(pattern)) {
    const range = new Range();
    range.setStart(...pointAt(index));
    range.setEnd(...pointAt(index + text.length));
    if (ranges.push(range) === MAX_MATCHES) break;
  }
  return ranges;
}

/** Scrolls each box around the range, innermost first, so that a match in a tool's output is seen too. */
function scrollTo(range: Range): void {
  for (let box = range.endContainer.parentElement; box && box !== document.body; box = box.parentElement) {
    const [outer, inner] = [box.getBoundingClientRect(), range.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 2;
    if (inner.left < outer.left || inner.right > outer.right)
      box.scrollLeft += inner.left - outer.left - outer.width / 2;
  }
}

/** Marks the matches without touching the page's nodes. Returns what removes the marks. */
export function showMatches(pattern: RegExp, current: Match): () => void {
  const drawn = [...document.querySelectorAll<HTMLElement>("[data-item]")];
  const all = new Highlight();
  for (const element of drawn) {
    const ranges = rangesIn(element, pattern);
    for (const range of ranges) all.add(range);
    if (element.dataset.item !== current.item) continue;
    // A match may be in Markdown's own syntax, which is not drawn.
    const range = ranges[current.nth] ?? ranges.at(-1);
    if (range) {
      CSS.highlights.set("current-match", Object.assign(new Highlight(range), { priority: 1 }));
      scrollTo(range);
    } else element.scrollIntoView({ block: "nearest" });
  }
  CSS.highlights.set("match", all);
  return () => CSS.highlights.clear();
}
