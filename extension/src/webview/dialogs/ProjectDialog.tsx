import type { JSX } from "preact";
import type { ProjectGrant } from "../../generated/protocol";
import { applyRemedy, post } from "../bridge";
import { Exact } from "../code/Exact";
import { Button, once } from "../controls";
import { permissions } from "../state";
import { Dialog } from "./Dialog";

function Grant({ file: { path, absolutePath, grants, hash } }: { file: ProjectGrant }): JSX.Element {
  return (
    <section aria-label={path}>
      <h3>
        <Exact text={path} oneLine />
      </h3>
      <ul class="output grants">
        {grants.map((grant) => (
          <li>
            <Exact text={grant} oneLine />
          </li>
        ))}
      </ul>
      <div class="actions">
        <Button onClick={() => applyRemedy({ kind: "openFile", path: absolutePath, line: null })}>Open</Button>
        <Button primary onClick={once(() => post({ type: "acceptProjectFile", hash }))}>
          Accept
        </Button>
      </div>
    </section>
  );
}

export function ProjectDialog(): JSX.Element {
  const unaccepted = permissions.value?.unaccepted ?? [];
  return (
    <Dialog title="Project permissions">
      <p>
        {unaccepted.length > 0
          ? "These take effect only if you accept them. A file that changes needs accepting again."
          : "No project file is waiting to be accepted."}
      </p>
      {unaccepted.map((file) => (
        <Grant key={file.hash} file={file} />
      ))}
    </Dialog>
  );
}
