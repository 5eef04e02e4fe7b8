import type { JSX } from "preact";
import { Spans } from "../code/Exact";
import { highlightLines } from "../code/highlight";
import { Button, Icon, Link, Remark, RemedyButtons } from "../controls";
import { AgentForm } from "./AgentForm";
import { Overview } from "./Overview";
import { inspection, parsed, read, send, standing, text } from "./state";

function Header({ isWrong }: { isWrong: boolean }): JSX.Element {
  const { isActive, isDirty } = standing.value;
  return (
    <header class="actions">
      <Icon name="hubot" />
      <h1 class="truncate">{read("displayName") || read("name") || "Agent"}</h1>
      {isActive && <span class="meta">In use</span>}
      {isDirty && <Button onClick={() => send({ type: "save" })}>Save</Button>}
      <Button
        primary={!isActive}
        disabled={!isActive && isWrong}
        onClick={() => send({ type: isActive ? "stopUsing" : "use" })}
      >
        {isActive ? "Stop using" : isDirty ? "Save and use" : "Use this agent"}
      </Button>
    </header>
  );
}

function Yaml({ blamed }: { blamed: number | null }): JSX.Element {
  return (
    <section aria-label="YAML">
      <div class="actions">
        <h2>YAML</h2>
        <Link onClick={() => send({ type: "openText", line: blamed })}>Edit as text</Link>
      </div>
      <pre class="code-block">
        {highlightLines(text.value.trimEnd().split("\n"), "yaml").map((spans, index) => (
          <div class={index + 1 === blamed ? "blamed" : ""}>
            <Spans spans={spans} />
          </div>
        ))}
      </pre>
    </section>
  );
}

export function AgentEditor(): JSX.Element {
  const found = inspection.value;
  const wrong = found && "problem" in found ? found : undefined;
  return (
    <main class="agent-editor">
      <Header isWrong={!!wrong} />
      <div class="agent-columns">
        <div>{parsed.value ? <AgentForm /> : <p class="muted">The form returns once the YAML is well formed.</p>}</div>
        <div>
          <section aria-label="Overview">
            <h2>What a task gets</h2>
            {found && "overview" in found ? (
              <Overview overview={found.overview} />
            ) : (
              <p class="muted">{wrong ? "Nothing, until the problem below is fixed." : "Working it out…"}</p>
            )}
          </section>
          <Yaml blamed={wrong?.line ?? null} />
        </div>
      </div>
      {wrong && (
        <footer>
          <Remark icon="error" text={wrong.problem} role="alert" />
          <RemedyButtons remedies={wrong.fixes} />
        </footer>
      )}
    </main>
  );
}
