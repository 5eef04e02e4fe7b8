import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "../controls";
import { IS_MAC, isComposing } from "../keys";
import { focusComposer, following } from "../state";
import { showMatches } from "./highlight";
import { currentMatch, cursor, MAX_MATCHES, matches, pattern, query } from "./matches";

function search(text: string): void {
  query.value = text;
  cursor.value = 0;
  if (currentMatch.value) following.value = false;
}

function step(by: number): void {
  const count = matches.value.length;
  if (count === 0) return;
  cursor.value = (cursor.value + by + count) % count;
  following.value = false;
}

function close(): void {
  query.value = null;
  focusComposer();
}

function onKeyDown(event: KeyboardEvent): void {
  if (isComposing(event)) return;
  if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
  if (event.key === "Escape") close();
}

function count(): string {
  const total = matches.value.length;
  if (total === 0) return query.value ? "No results" : "";
  return `${cursor.value + 1} of ${total}${total === MAX_MATCHES ? "+" : ""}`;
}

export function FindBar(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const bar = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const open = (event: KeyboardEvent): void => {
      if (event.key !== "f" || !(IS_MAC ? event.metaKey : event.ctrlKey) || event.altKey || !bar.current) return;
      // Otherwise VS Code would open the editor's own Find as well.
      event.stopPropagation();
      event.preventDefault();
      search(getSelection()?.toString().trim().split("\n")[0] || query.value || "");
      // The next key may come before the redraw, and must not go to the composer.
      bar.current.hidden = false;
      input.current?.focus();
      input.current?.select();
    };
    document.addEventListener("keydown", open);
    return () => document.removeEventListener("keydown", open);
  }, []);

  const [sought, current] = [pattern.value, currentMatch.value];
  // The match itself is no dependency: each new item renews it, which must not scroll.
  useEffect(
    () => (sought && current ? showMatches(sought, current) : undefined),
    [sought, current?.item, current?.nth],
  );

  return (
    <search ref={bar} class="find" hidden={query.value === null}>
      <input
        ref={input}
        aria-label="Find"
        placeholder="Find"
        value={query.value ?? ""}
        onInput={(event) => search(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <span class="meta" aria-live="polite">
        {count()}
      </span>
      <IconButton icon="arrow-up" label="Earlier match" onClick={() => step(1)} />
      <IconButton icon="arrow-down" label="Later match" onClick={() => step(-1)} />
      <IconButton icon="close" label="Close Find" onClick={close} />
    </search>
  );
}
