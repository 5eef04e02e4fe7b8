import type { JSX } from "preact";
import { formatCount } from "../../format";
import type { Item } from "../../generated/protocol";
import { Icon } from "../controls";
import { Markdown } from "../markdown/Markdown";
import { Fold } from "./Fold";

export function CompactionRow({ item }: { item: Extract<Item, { kind: "compaction" }> }): JSX.Element {
  const summary = (
    <>
      <Icon name="fold" />
      <span class="truncate">{item.local ? "Compacted locally" : "Compacted"}</span>
      <span class="meta">
        {formatCount(item.tokensBefore)} → {formatCount(item.tokensAfter)} tokens
      </span>
    </>
  );
  return (
    <Fold class="compaction" openByDefault={false} summary={summary}>
      <p class="meta">The model now sees this in place of the earlier messages, and can search the originals.</p>
      <div class="thoughts" tabIndex={0}>
        <Markdown text={item.summary} streaming={false} />
      </div>
    </Fold>
  );
}
