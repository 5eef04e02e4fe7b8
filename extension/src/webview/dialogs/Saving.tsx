import { Fragment, type JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../format";
import type { SettingChange } from "../../panelProtocol";
import { saveSetting } from "../bridge";
import { Failure } from "../transcript/NoticeCard";

export type Save = (change: SettingChange) => void;

/** Wraps controls that save as they change. A failure shows under them, and draws them anew with the value that holds. */
export function Saving({ children }: { children(save: Save): JSX.Element }): JSX.Element {
  const [failure, setFailure] = useState("");
  const [failureCount, setFailureCount] = useState(0);
  const save: Save = (change) => {
    saveSetting(change).then(
      () => setFailure(""),
      (cause) => {
        setFailure(messageOf(cause));
        setFailureCount((count) => count + 1);
      },
    );
  };
  return (
    <>
      <Fragment key={failureCount}>{children(save)}</Fragment>
      <Failure text={failure} />
    </>
  );
}
