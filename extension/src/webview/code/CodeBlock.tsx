import type { JSX } from "preact";
import { post } from "../bridge";
import { CopyButton, IconButton } from "../controls";
import { Spans } from "./Exact";
import { highlight } from "./highlight";

export function CodeBlock({ code, language }: { code: string; language: string }): JSX.Element {
  return (
    <div class="code-block">
      <div class="code-header">
        <span class="truncate">{language}</span>
        <IconButton icon="insert" label="Insert at cursor" onClick={() => post({ type: "insert", text: code })} />
        <CopyButton text={code} label="Copy code" />
      </div>
      <pre tabIndex={0}>
        <Spans spans={highlight(code, language)} />
      </pre>
    </div>
  );
}
