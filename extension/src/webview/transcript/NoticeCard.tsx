import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Level } from "../../generated/protocol";
import type { Remedy } from "../../panelProtocol";
import { Icon, RemedyButtons } from "../controls";

/** The host puts names between backticks. Nothing else in a notice is markup, as it may quote a file or an endpoint. */
function withCode(text: string): ComponentChildren {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part));
}

export function NoticeCard({ level, text, fixes }: { level: Level; text: string; fixes: Remedy[] }): JSX.Element {
  return (
    <div class={`notice ${level}`} role={level === "error" ? "alert" : undefined}>
      <Icon name={level} label={level} />
      <div>
        <p class="verbatim">{withCode(text)}</p>
        <RemedyButtons remedies={fixes} />
      </div>
    </div>
  );
}

/** Why what the user asked for has failed, if it has. */
export function Failure({ text }: { text: string | undefined }): JSX.Element | null {
  const element = useRef<HTMLDivElement>(null);
  // In a long dialog it may appear below the fold.
  useLayoutEffect(() => element.current?.scrollIntoView({ block: "nearest" }), [text]);
  return text ? (
    <div ref={element}>
      <NoticeCard level="error" text={text} fixes={[]} />
    </div>
  ) : null;
}
