import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { conversationId } from "./bridge";
import { ActivityStrip, Announcer } from "./composer/ActivityStrip";
import { Composer } from "./composer/Composer";
import { Indicators } from "./composer/Indicators";
import { Strips } from "./composer/Strips";
import { RemedyButtons } from "./controls";
import { OpenDialog } from "./dialogs/OpenDialog";
import { FindBar } from "./find/FindBar";
import { endpoint, environment, items } from "./state";
import { NoticeCard } from "./transcript/NoticeCard";
import { Transcript } from "./transcript/Transcript";
import { Splash, Welcome } from "./Welcome";

const isEmpty = computed(() => items.value.length === 0);

function Content(): JSX.Element | null {
  const { host, hasFolder } = environment.value;
  if (host.kind === "untrusted") {
    return (
      <Splash title="This workspace is not trusted">
        <p>The agent reads files and runs commands, so it starts only in a workspace that you trust.</p>
        <RemedyButtons remedies={[{ kind: "manageTrust" }]} />
      </Splash>
    );
  }
  if (!hasFolder) {
    return (
      <Splash title="No folder is open">
        <p>The agent works inside the folders of your workspace.</p>
        <RemedyButtons remedies={[{ kind: "openFolder" }]} />
      </Splash>
    );
  }
  if (!isEmpty.value) return <Transcript key={conversationId.value} />;
  return endpoint.value && <Welcome endpoint={endpoint.value} />;
}

function HostNotices(): JSX.Element | null {
  const { host, permissions } = environment.value;
  if (host.kind === "failed") {
    return (
      <NoticeCard
        level="error"
        text={host.message}
        fixes={[{ kind: "restartHost" }, { kind: "showLog" }, { kind: "openSetting", key: "hostPath" }]}
      />
    );
  }
  if (host.kind !== "ready") return null;
  // A task that failed on one of these has just said the same.
  const justSaid = items.value.slice(-2).map((tracked) => tracked.peek());
  const problems = [...host.problems, permissions?.problem ?? []]
    .flat()
    .filter(({ text }) => !justSaid.some((item) => item.kind === "notice" && item.text === text));
  return (
    <>
      {problems.map((problem) => (
        <NoticeCard {...problem} />
      ))}
    </>
  );
}

export function App(): JSX.Element {
  return (
    <>
      <main>
        <FindBar />
        <Content />
      </main>
      <footer class="dock">
        <div class="host-notices">
          <HostNotices />
        </div>
        <Strips />
        <ActivityStrip />
        <Composer />
        <Indicators />
        <Announcer />
      </footer>
      <OpenDialog />
    </>
  );
}
