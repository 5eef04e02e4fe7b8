import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { choices, readList, write } from "./state";

/** The host takes a tool with or without its prefix. */
function bare(entry: string): string {
  return entry.replace(/^function:/, "");
}

function Ticks({ prefix = "", names }: { prefix?: string; names: string[] }): JSX.Element {
  const entries = readList("tools") ?? [];
  const set = (entry: string, isOn: boolean): void => {
    const next = isOn ? [...entries, entry] : entries.filter((each) => bare(each) !== bare(entry));
    write("tools", next.length > 0 ? next : undefined);
  };
  return (
    <div class="ticks">
      {names.map((name) => (
        <label key={name} class="choice">
          <input
            type="checkbox"
            checked={entries.map(bare).includes(bare(prefix + name))}
            onChange={(event) => set(prefix + name, event.currentTarget.checked)}
          />
          {name}
        </label>
      ))}
    </div>
  );
}

/** Also lists what the file names and this workspace lacks, so that it can be unticked. */
function Kind(props: { title: string; prefix: string; offered: string[]; named: string[] }): JSX.Element | null {
  const { title, prefix, offered, named } = props;
  const [isOpen, setOpen] = useState<boolean>();
  const names = [...new Set([...offered, ...named])];
  if (names.length === 0) return null;
  return (
    <details open={isOpen ?? named.length > 0} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{named.length > 0 ? `${title} (${named.length})` : title}</summary>
      <Ticks prefix={prefix} names={names} />
    </details>
  );
}

export function ToolsSection(): JSX.Element {
  const { groups, tools, skills, servers } = choices.value;
  const entries = readList("tools");
  const named = (prefix: string): string[] =>
    (entries ?? []).filter((entry) => entry.startsWith(prefix)).map((entry) => entry.slice(prefix.length));
  const singles = (entries ?? []).map(bare).filter((entry) => !/^(skill|mcp):/.test(entry) && !groups.includes(entry));
  const hasNone = entries?.length === 0;
  const isNarrowed = entries?.some((entry) => !entry.startsWith("skill:"));
  return (
    <fieldset>
      <legend>Tools</legend>
      <label class="choice">
        <input type="checkbox" checked={hasNone} onChange={() => write("tools", hasNone ? undefined : [])} />
        No tools at all
      </label>
      {!hasNone && (
        <>
          <p class="meta">
            {isNarrowed
              ? "It gets what is ticked, and the blocks below."
              : "With no tool ticked, it inherits them all."}
            {skills.length > 0 && " Skills are narrowed on their own."}
          </p>
          <Ticks names={groups} />
          <Kind title="Single tools" prefix="function:" offered={tools} named={singles} />
          <Kind title="MCP servers" prefix="mcp:" offered={servers} named={named("mcp:")} />
          <Kind title="Skills" prefix="skill:" offered={skills} named={named("skill:")} />
        </>
      )}
    </fieldset>
  );
}
