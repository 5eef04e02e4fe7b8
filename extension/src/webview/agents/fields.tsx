// Controls that each edit one key. An empty one leaves its key out.

import type { JSX } from "preact";
import { useId } from "preact/hooks";
import { Field } from "../Field";
import { read, write } from "./state";
import type { Value } from "./yamlEdits";

interface KeyProps {
  at: string;
  label: string;
  hint?: string;
  placeholder?: string;
}

export function Text({ at, placeholder, suggestions, ...field }: KeyProps & { suggestions?: string[] }): JSX.Element {
  const list = useId();
  return (
    <Field {...field}>
      {(tie) => (
        <>
          <input
            {...tie}
            value={read(at)}
            placeholder={placeholder}
            list={suggestions && list}
            spellcheck={false}
            onInput={(event) => write(at, event.currentTarget.value || undefined)}
          />
          {suggestions && (
            <datalist id={list}>
              {suggestions.map((value) => (
                <option value={value} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

export function Prose({ at, placeholder, ...field }: KeyProps): JSX.Element {
  return (
    <Field {...field}>
      {(tie) => (
        <textarea
          {...tie}
          rows={6}
          value={read(at)}
          placeholder={placeholder}
          onInput={(event) => write(at, event.currentTarget.value || undefined)}
        />
      )}
    </Field>
  );
}

export function Count({ at, placeholder = "Inherit", ...field }: KeyProps): JSX.Element {
  const change = (input: HTMLInputElement): void => {
    input.value = input.value.replace(/\D/g, "").slice(0, 15);
    write(at, input.value ? Number(input.value) : undefined);
  };
  return (
    <Field {...field}>
      {(tie) => (
        <input
          {...tie}
          inputMode="numeric"
          value={read(at)}
          placeholder={placeholder}
          onInput={(event) => change(event.currentTarget)}
        />
      )}
    </Field>
  );
}

export type Options = [value: Value, label: string][];

export function Choice({ at, options, ...field }: KeyProps & { options: Options }): JSX.Element {
  const current = read(at);
  const isKnown = current === "" || options.some(([value]) => String(value) === current);
  return (
    <Field {...field}>
      {(tie) => (
        <select
          {...tie}
          value={current}
          onChange={(event) => write(at, options[event.currentTarget.selectedIndex - 1]?.[0])}
        >
          <option value="">Inherit</option>
          {options.map(([value, label]) => (
            <option value={String(value)}>{label}</option>
          ))}
          {!isKnown && <option value={current}>{current}</option>}
        </select>
      )}
    </Field>
  );
}
