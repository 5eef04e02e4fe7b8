import type { JSX } from "preact";
import { post } from "../bridge";
import { environment } from "../state";

export function SkillSwitches(): JSX.Element | null {
  const { skills } = environment.value;
  if (skills.length === 0) return null;
  return (
    <section aria-label="Skills">
      <h3>Skills</h3>
      {skills.map(({ name, description, enabled }) => (
        <label key={name} class="choice" title={description}>
          <input
            type="checkbox"
            checked={enabled}
            onChange={(event) => post({ type: "skill", name, enabled: event.currentTarget.checked })}
          />
          {name}
        </label>
      ))}
    </section>
  );
}
