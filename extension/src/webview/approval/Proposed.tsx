import type { JSX } from "preact";
import type { FileEdit, FileSummary } from "../../generated/protocol";
import type { Action } from "../../labels";
import { DiffView, type HunkChoice } from "../code/DiffView";
import { Exact, Spans } from "../code/Exact";
import { highlight } from "../code/highlight";
import { Icon, IconButton } from "../controls";
import { CHANGE_ICONS, LineCounts } from "../transcript/Changes";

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

function ProposedFile({ edit: { file, diff }, onOpen }: { edit: FileEdit; onOpen(): void }): JSX.Element {
  return (
    <div class="proposed-file">
      <header>
        <Icon {...CHANGE_ICONS[file.kind]} />
        <Path path={file.path} />
        <LineCounts files={[file]} />
        <IconButton icon="diff" label={`Open ${file.path} in diff editor`} onClick={onOpen} />
      </header>
      <DiffView diff={diff} path={file.path} />
    </div>
  );
}

interface ProposedProps {
  proposal: Action;
  hunks?: HunkChoice;
  onOpen(file: FileSummary): void;
}

export function Proposed({ proposal, hunks, onOpen }: ProposedProps): JSX.Element {
  switch (proposal.kind) {
    case "edit":
      return <DiffView diff={proposal.diff} path={proposal.file.path} choice={hunks} />;
    case "edits":
      return (
        <>
          {proposal.edits.map((edit) => (
            <ProposedFile edit={edit} onOpen={() => onOpen(edit.file)} />
          ))}
        </>
      );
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
    case "fetch":
      return (
        <>
          <Path prefix="from" path={proposal.host} />
          <Source text={proposal.url} language="text" />
        </>
      );
    case "read":
    case "save":
      return <Path path={proposal.path} />;
  }
}
