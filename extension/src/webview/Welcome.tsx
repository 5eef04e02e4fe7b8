import type { ComponentChildren, JSX } from "preact";
import type { EndpointInfo } from "../generated/protocol";
import { setDraft } from "./composer/draft";
import { RemedyButtons } from "./controls";
import { focusComposer } from "./state";

const PLANNER_EXAMPLES = [
  "List the files",
  "Create a python script called fib.py that prints fibonacci",
  "Search for TODO",
];
const MODEL_EXAMPLES = [
  "Explain how this project is laid out",
  "Run the tests and fix what fails",
  "Review my uncommitted changes",
];

export function Splash({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="splash">
      <div>
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path d="M7 6 2 12l5 6M17 6l5 6-5 6M9.5 8v8M14.5 8v8M9.5 12h5" />
        </svg>
        <h1>{title}</h1>
        {children}
      </div>
    </div>
  );
}

function Examples({ prompts }: { prompts: string[] }): JSX.Element {
  const use = (prompt: string): void => {
    setDraft(prompt);
    focusComposer();
  };
  return (
    <div class="examples">
      {prompts.map((prompt) => (
        <button type="button" onClick={() => use(prompt)}>
          {prompt}
        </button>
      ))}
    </div>
  );
}

/** An empty conversation: the way to a model, or some things to ask of it. */
export function Welcome({ endpoint }: { endpoint: EndpointInfo }): JSX.Element {
  if (endpoint.provider === "mock") {
    return (
      <Splash title="Offline planner">
        <p>It is not a model. It follows a few simple requests, with the real tools and approvals.</p>
        <Examples prompts={PLANNER_EXAMPLES} />
      </Splash>
    );
  }
  if (!endpoint.model) {
    return (
      <Splash title="Coding Harness">
        <p>Connect any model, hosted or local. Or look around first with the offline planner, which needs no key.</p>
        <RemedyButtons remedies={[{ kind: "chooseModel" }, { kind: "useOfflinePlanner" }]} />
      </Splash>
    );
  }
  return (
    <Splash title="What shall we work on?">
      <p>Ask a question about this workspace, or describe a change.</p>
      <Examples prompts={MODEL_EXAMPLES} />
    </Splash>
  );
}
