import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { messageOf } from "../../format";
import type { JsonValue } from "../../generated/protocol";
import { PANEL_SETTINGS, type PanelSetting, type PanelSettingKey } from "../../panelProtocol";
import { applyRemedy, request } from "../bridge";
import { Button, Link } from "../controls";
import { Markdown } from "../markdown/Markdown";
import { activity, dialog, environment } from "../state";
import { Failure } from "../transcript/NoticeCard";
import { SkillSwitches } from "../workflow/SkillSwitches";
import { Dialog } from "./Dialog";
import { type Save, Saving } from "./Saving";

function Setting({ name, setting, save }: { name: PanelSettingKey; setting: PanelSetting; save: Save }): JSX.Element {
  const id = useId();
  const { value, options, description } = setting;
  const change = (value: JsonValue): void => save({ type: "setting", key: name, value });
  const shared = { id, "aria-describedby": `${id}-about` };
  return (
    <div class="setting">
      <label for={id}>{PANEL_SETTINGS[name]}</label>
      {options ? (
        <select {...shared} onChange={(event) => change(options[event.currentTarget.selectedIndex] ?? null)}>
          {options.map((option) => (
            <option selected={option === value}>{String(option ?? "not set")}</option>
          ))}
        </select>
      ) : typeof value === "string" ? (
        <input
          {...shared}
          defaultValue={value}
          spellcheck={false}
          onChange={(event) => change(event.currentTarget.value.trim() || null)}
        />
      ) : (
        <input
          {...shared}
          type="checkbox"
          checked={value === true}
          onChange={(event) => change(event.currentTarget.checked)}
        />
      )}
      <div id={`${id}-about`} class="meta">
        <Markdown text={description} streaming={false} />
      </div>
    </div>
  );
}

function CompactLocally(): JSX.Element {
  const [isAsking, setAsking] = useState(false);
  const [error, setError] = useState("");
  const isOn = environment.value.settings["compaction.localFallback"]?.value === true;
  const isPossible = isOn && !activity.value;
  const compact = (): void => {
    setAsking(false);
    request("conversation/compact", { locally: true }).then(dialog.close, (cause) => setError(messageOf(cause)));
  };
  return (
    <section>
      <div class="actions">
        <Button disabled={!isPossible} onClick={() => setAsking(true)}>
          Compact locally now
        </Button>
        {!isPossible && <span class="meta">{isOn ? "Stop the task first." : "Needs the local fallback."}</span>}
      </div>
      {isAsking && isPossible && (
        <>
          <p role="alert">The model will see a short extract in place of the earlier messages, and may miss details.</p>
          <div class="actions">
            <Button primary onClick={compact}>
              Compact
            </Button>
            <Button onClick={() => setAsking(false)}>Cancel</Button>
          </div>
        </>
      )}
      <Failure text={error} />
    </section>
  );
}

export function SettingsDialog(): JSX.Element {
  return (
    <Dialog title="Settings">
      {Object.entries(environment.value.settings).map(([name, setting]) => (
        <Saving key={name}>{(save) => <Setting name={name as PanelSettingKey} setting={setting} save={save} />}</Saving>
      ))}
      <CompactLocally />
      <SkillSwitches />
      <Link onClick={() => applyRemedy({ kind: "openSetting", key: "" })}>All settings</Link>
    </Dialog>
  );
}
