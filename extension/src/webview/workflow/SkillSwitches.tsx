import type { JSX } from "preact";
import { Saving } from "../dialogs/Saving";
import { environment } from "../state";

export function SkillSwitches(): JSX.Element | null {
  const { skills } = environment.value;
  if (skills.length === 0) return null;
  return (
    <section aria-label="Skills">
      <h3>Skills</h3>
      {skills.map(({ name, description, enabled }) => (
        <Saving key={name}>
          {(save) => (
            <label class="choice" title={description}>
              <input
                type="checkbox"
                checked={enabled}
                onChange={(event) => save({ type: "skill", name, enabled: event.currentTarget.checked })}
              />
              {name}
            </label>
          )}
        </Saving>
      ))}
    </section>
  );
}
