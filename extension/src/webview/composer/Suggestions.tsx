import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { request } from "../bridge";
import { isComposing, isSubmitKey } from "../keys";
import { environment } from "../state";
import { useAnswer } from "../useAnswer";
import { draft, setDraft } from "./draft";
import { mentionOf, mentionQuery, shownPath } from "./mentions";
import { runSlashCommand, SLASH_COMMANDS } from "./slashCommands";

interface Suggestion {
  label: string;
  description: string;
  /** What Tab does. */
  complete(): void;
  /** What Enter or a click does. */
  accept(): void;
}

export interface SuggestionList {
  rows: Suggestion[];
  active: number;
  /** Returns whether the key was the list's. */
  handleKey(event: KeyboardEvent): boolean;
}

export const LIST_ID = "suggestions";

function commandsFor(text: string): Suggestion[] {
  if (!text.startsWith("/")) return [];
  const skills = environment.value.skills
    .filter(({ name, enabled }) => enabled && `/${name}`.startsWith(text))
    .map(({ name, description }) => {
      // The host loads the skill that a message starts with, so the user goes on to write the rest.
      const complete = (): void => setDraft(`/${name} `);
      return { label: `/${name}`, description, complete, accept: complete };
    });
  const commands = SLASH_COMMANDS.filter(({ name }) => name.startsWith(text.trimEnd())).map((command) => ({
    label: command.name,
    description: command.description,
    complete: () => setDraft(command.name),
    accept: () => runSlashCommand(command),
  }));
  return [...commands, ...skills];
}

function usePaths(box: HTMLTextAreaElement | null, text: string, caret: number): Suggestion[] {
  const query = mentionQuery(text.slice(0, caret));
  const { value = [] } = useAnswer(async () => (query === undefined ? [] : request("files/find", { query })), [query]);
  if (query === undefined || !box) return [];
  const insert = (mention: string): void => {
    box.setRangeText(mention, caret - query.length - 1, caret, "end");
    box.dispatchEvent(new Event("input"));
  };
  return value.map((found) => {
    const [, folder = "", name = ""] = /^(.*[\\/])?(.+)$/s.exec(shownPath(found)) ?? [];
    const accept = (): void => insert(`${mentionOf(found)} `);
    // Tab goes into a folder, to choose among its files.
    return {
      label: name,
      description: folder,
      accept,
      complete: found.isFolder ? () => insert(mentionOf(found)) : accept,
    };
  });
}

export function useSuggestions(box: HTMLTextAreaElement | null, caret: number): SuggestionList {
  const text = draft.value;
  const paths = usePaths(box, text, caret);
  // The choice holds only for the text that it was made on.
  const [choice, choose] = useState({ text, active: 0, isClosed: false });
  const { active, isClosed } = choice.text === text ? choice : { active: 0, isClosed: false };
  const rows = isClosed ? [] : [...commandsFor(text), ...paths];
  const move = (by: number): void => choose({ text, active: (active + by + rows.length) % rows.length, isClosed });

  const handleKey = (event: KeyboardEvent): boolean => {
    const row = rows[active];
    if (!row || isComposing(event) || event.shiftKey) return false;
    if (isSubmitKey(event)) row.accept();
    else if (event.key === "Tab") row.complete();
    else if (event.key === "ArrowDown") move(1);
    else if (event.key === "ArrowUp") move(-1);
    else if (event.key === "Escape") choose({ text, active, isClosed: true });
    else return false;
    return true;
  };
  return { rows, active, handleKey };
}

/** The focus stays in the message box, which points at the active row. */
export function Suggestions({ rows, active }: SuggestionList): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active]);
  return (
    <div ref={list} id={LIST_ID} class="suggestions" role="listbox" aria-label="Suggestions" tabIndex={0}>
      {rows.map(({ label, description, accept }, index) => (
        <button
          type="button"
          id={`${LIST_ID}-${index}`}
          class="row"
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={accept}
        >
          <span class="label truncate">{label}</span>
          <span class="description truncate">{description}</span>
        </button>
      ))}
    </div>
  );
}
