import type { JSX } from "preact";
import { useId } from "preact/hooks";
import type { AllowOption, Decision } from "../../generated/protocol";
import { Exact } from "../code/Exact";

export type AlwaysChoice = Decision & { kind: "allowAlways" };

interface AlwaysAllowProps {
  options: AllowOption[];
  choice: AlwaysChoice;
  onChange(choice: AlwaysChoice): void;
}

/** The shapes that fit this call, and the rule that the chosen one would write. */
export function AlwaysAllow({ options, choice, onChange }: AlwaysAllowProps): JSX.Element {
  const group = useId();
  const rule = options[choice.option]?.rule;
  return (
    <fieldset>
      <legend>Always allow</legend>
      {options.map(({ label, rule }, option) => (
        <label class="choice">
          <input
            type="radio"
            name={group}
            checked={option === choice.option}
            onChange={() => onChange({ ...choice, option, inProject: choice.inProject && rule !== null })}
          />
          <span>
            <Exact text={label} oneLine />
          </span>
        </label>
      ))}
      {rule ? (
        <>
          <pre class="output">
            <Exact text={rule} />
          </pre>
          <label class="choice">
            <input
              type="checkbox"
              checked={choice.inProject}
              onChange={(event) => onChange({ ...choice, inProject: event.currentTarget.checked })}
            />
            Save in the project's rules
          </label>
        </>
      ) : (
        <p class="meta">No rule is written. This lasts for this conversation.</p>
      )}
    </fieldset>
  );
}
