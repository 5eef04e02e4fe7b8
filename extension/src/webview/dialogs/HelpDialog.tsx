import type { JSX } from "preact";
import { SLASH_COMMANDS } from "../composer/slashCommands";
import { Facts } from "../Facts";
import { IS_MAC } from "../keys";
import { Dialog } from "./Dialog";

const KEYS: [string, string][] = [
  ["Enter", "Send"],
  ["Shift+Enter", "New line"],
  ["@", "Attach a file or folder"],
  ["Up, Down", "Earlier prompts"],
  ["Shift+Tab", "Reach a waiting card"],
  [IS_MAC ? "Cmd+F" : "Ctrl+F", "Find"],
];

export function HelpDialog(): JSX.Element {
  return (
    <Dialog title="Commands and keys">
      <section class="help">
        <Facts
          rows={[
            ...SLASH_COMMANDS.map(({ name, description }): [string, string] => [name, description]),
            ["/SKILL", "Use a skill"],
          ]}
        />
      </section>
      <section class="help">
        <Facts rows={KEYS} />
      </section>
    </Dialog>
  );
}
