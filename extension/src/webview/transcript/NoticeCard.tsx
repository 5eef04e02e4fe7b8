import type { JSX } from "preact";
import type { Level } from "../../generated/protocol";
import type { Remedy } from "../../panelProtocol";
import { Icon, RemedyButtons } from "../controls";

export function NoticeCard({ level, text, fixes }: { level: Level; text: string; fixes: Remedy[] }): JSX.Element {
  return (
    <div class={`notice ${level}`} role={level === "error" ? "alert" : undefined}>
      <Icon name={level} label={level} />
      <div>
        <p class="verbatim">{text}</p>
        <RemedyButtons remedies={fixes} />
      </div>
    </div>
  );
}

/** Why what the user asked for has failed, if it has. */
export function Failure({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? <NoticeCard level="error" text={text} fixes={[]} /> : null;
}
