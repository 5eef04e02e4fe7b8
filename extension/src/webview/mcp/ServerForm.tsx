import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../format";
import type { Entry, Layer, Place } from "../../mcp/messages";
import { manageMcp } from "../bridge";
import { Button } from "../controls";
import { Field } from "../Field";
import { onSubmitKey } from "../keys";
import { Failure } from "../transcript/NoticeCard";
import { entryWith, fieldsOf } from "./entry";

export interface Editing {
  from: Place | null;
  entry: Entry;
}

const LAYERS: Record<Layer, string> = { userSettings: "User settings", workspaceSettings: "Workspace settings" };
const TRANSPORTS = { stdio: "Command (stdio)", http: "HTTP", sse: "Legacy SSE" };
// biome-ignore lint/suspicious/noTemplateCurlyInString: It is the host's placeholder.
const SECRETS = "Settings are plain text, so write a secret as ${env:NAME} or ${input:NAME}.";

export function ServerForm({ from, entry, onDone }: Editing & { onDone(): void }): JSX.Element {
  const [values, setValues] = useState({ id: "", layer: "userSettings" as Layer, ...from, ...fieldsOf(entry) });
  const [error, setError] = useState("");
  const [isSaving, setSaving] = useState(false);
  const element = useRef<HTMLElement>(null);
  useEffect(() => element.current?.querySelector("input")?.focus(), []);

  const isLocal = values.type === "stdio";
  const save = async (): Promise<void> => {
    if (isSaving) return;
    setSaving(true);
    try {
      const id = values.id.trim();
      if (!id) throw new Error("Give the server a name.");
      if (!(isLocal ? values.command : values.url).trim()) throw new Error(`Give its ${isLocal ? "command" : "URL"}.`);
      await manageMcp({ kind: "save", from, to: { layer: values.layer, id }, entry: entryWith(entry, values) });
      onDone();
    } catch (cause) {
      setError(messageOf(cause));
      setSaving(false);
    }
  };
  type Key = keyof typeof values;
  const bound = (key: Key): { value: string; onInput(event: { currentTarget: { value: string } }): void } => ({
    value: values[key],
    onInput: ({ currentTarget: { value } }) => setValues((now) => ({ ...now, [key]: value })),
  });
  const line = (key: Key, label: string, placeholder?: string): JSX.Element => (
    <Field key={key} label={label}>
      {(tie) => (
        <input {...tie} {...bound(key)} placeholder={placeholder} spellcheck={false} onKeyDown={onSubmitKey(save)} />
      )}
    </Field>
  );
  const lines = (key: Key, label: string, placeholder: string, hint?: string): JSX.Element => (
    <Field key={key} label={label} hint={hint}>
      {(tie) => <textarea {...tie} {...bound(key)} rows={2} placeholder={placeholder} spellcheck={false} />}
    </Field>
  );
  const choice = (key: Key, label: string, options: Record<string, string>): JSX.Element => (
    <Field label={label}>
      {(tie) => (
        <select {...tie} {...bound(key)}>
          {Object.entries(options).map(([value, text]) => (
            <option value={value}>{text}</option>
          ))}
        </select>
      )}
    </Field>
  );
  return (
    <section ref={element} class="server-form">
      {line("id", "Name")}
      <div class="fields">
        {choice("type", "Transport", TRANSPORTS)}
        {choice("layer", "Save in", LAYERS)}
      </div>
      {isLocal
        ? [
            line("command", "Command", "npx"),
            lines("args", "Arguments", "One on each line"),
            lines("env", "Environment", "NAME=value", SECRETS),
            line("cwd", "Working folder", "The workspace"),
          ]
        : [line("url", "URL", "https://"), lines("headers", "Headers", "Name: value", SECRETS)]}
      <Failure text={error} />
      <div class="actions">
        <Button primary onClick={save}>
          Save
        </Button>
        <Button onClick={onDone}>Cancel</Button>
      </div>
    </section>
  );
}
