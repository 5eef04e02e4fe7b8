import type { JSX } from "preact";
import type { Action } from "../../labels";
import { DiffView, type HunkChoice } from "../code/DiffView";
import { Exact, Spans } from "../code/Exact";
import { highlight } from "../code/highlight";

export function Path({ path, prefix }: { path: string; prefix?: string }): JSX.Element {
  return (
    <p class="path">
      {prefix && <span class="muted">{prefix} </span>}
      <Exact text={path} oneLine />
    </p>
  );
}

function Source({ text, language }: { text: string; language: string }): JSX.Element {
  return (
    <pre class="command">
      <Spans spans={highlight(text, language)} />
    </pre>
  );
}

export function Proposed({ proposal, hunks }: { proposal: Action; hunks?: HunkChoice }): JSX.Element {
  switch (proposal.kind) {
    case "edit":
      return <DiffView diff={proposal.diff} path={proposal.file.path} choice={hunks} />;
    case "command":
      return (
        <>
          {proposal.cwd && proposal.cwd !== "." && <Path prefix="in" path={proposal.cwd} />}
          <Source text={proposal.command} language="bash" />
        </>
      );
    case "call":
      return (
        <>
          <Path path={proposal.tool} />
          <Source text={proposal.arguments} language="json" />
        </>
      );
    case "read":
    case "save":
      return <Path path={proposal.path} />;
  }
}
