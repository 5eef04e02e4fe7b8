import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { messageOf } from "../format";
import { REMEDY_LABELS } from "../labels";
import type { Remedy } from "../panelProtocol";
import { applyRemedy, copyText } from "./bridge";
import { Exact } from "./code/Exact";

/** A codicon. Without a label it is decoration, hidden from screen readers. */
export function Icon({ name, label }: { name: string; label?: string }): JSX.Element {
  const classes = `codicon codicon-${name}`;
  return label ? (
    <span class={classes} role="img" aria-label={label} title={label} />
  ) : (
    <span class={classes} aria-hidden="true" />
  );
}

interface ButtonProps {
  primary?: boolean;
  disabled?: boolean;
  onClick(event: MouseEvent): void;
  children: ComponentChildren;
}

export function Button({ primary, disabled, onClick, children }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={primary ? "button primary" : "button"} disabled={disabled} onClick={onClick}>
      {children}
    </button>
  );
}

export function Link({ onClick, children }: Pick<ButtonProps, "onClick" | "children">): JSX.Element {
  return (
    <button type="button" class="link" onClick={onClick}>
      {children}
    </button>
  );
}

/** For a button that grants something. The second half of a double click could land on the next one, unread. */
export function once(action: () => void): (event: MouseEvent) => void {
  return (event) => event.detail <= 1 && action();
}

/** A sentence with an icon, which may quote a path or a command. */
export function Remark({ icon, text, role }: { icon: string; text: string; role?: "alert" }): JSX.Element {
  return (
    <p class="reason" role={role}>
      <Icon name={icon} />
      <span>
        <Exact text={text} />
      </span>
    </p>
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, disabled, onClick }: IconButtonProps): JSX.Element {
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} disabled={disabled} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }): JSX.Element {
  const outcome = useSignal<{ icon: string; label: string } | null>(null);
  const copy = async (): Promise<void> => {
    outcome.value = await copyText(text).then(
      () => ({ icon: "check", label: "Copied" }),
      (error) => ({ icon: "error", label: `Not copied: ${messageOf(error)}` }),
    );
    setTimeout(() => {
      outcome.value = null;
    }, 1500);
  };
  return <IconButton {...(outcome.value ?? { icon: "copy", label })} onClick={copy} />;
}

export function RemedyButtons({ remedies }: { remedies: Remedy[] }): JSX.Element | null {
  if (remedies.length === 0) return null;
  return (
    <div class="actions">
      {remedies.map((remedy, index) => (
        <Button primary={index === 0} onClick={() => applyRemedy(remedy)}>
          {REMEDY_LABELS[remedy.kind]}
        </Button>
      ))}
    </div>
  );
}

interface ChipProps {
  title: string;
  class?: string;
  onClick(): void;
  children: ComponentChildren;
}

export function Chip({ title, class: kind = "", onClick, children }: ChipProps): JSX.Element {
  return (
    <button type="button" class={`chip ${kind}`} title={title} onClick={onClick}>
      {children}
    </button>
  );
}
