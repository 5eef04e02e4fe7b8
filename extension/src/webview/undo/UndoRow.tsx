import type { JSX } from "preact";
import type { UndoReport } from "../../generated/protocol";
import { Icon, Link } from "../controls";
import { Limited } from "../Limited";
import { askToUndo } from "../state";
import { Changes } from "../transcript/Changes";
import { fork, revert } from "./actions";
import { UndoFileRow } from "./UndoFileRow";

export function UndoRow({ id, report }: { id: string; report: UndoReport }): JSX.Element {
  const { remainder } = report;
  return (
    <section class="undo" aria-label={report.title}>
      <p class="reason">
        <Icon name={report.rewound ? "history" : "discard"} />
        <span>{report.title}</span>
      </p>
      <Changes item={id} files={report.changes} />
      {report.left.length > 0 && (
        <ul class="undo-files" aria-label="Files that were not reverted">
          <Limited all={report.left} first={8} row={(file) => <UndoFileRow file={file} target={remainder} />} />
        </ul>
      )}
      <div class="alternatives">
        <Link onClick={() => revert(id)}>Undo</Link>
        {remainder && <Link onClick={() => askToUndo(remainder)}>Try the rest again</Link>}
        {report.rewound && <Link onClick={() => fork(id)}>Open the earlier branch</Link>}
      </div>
    </section>
  );
}
