import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { formatExact, plural } from "../../format";
import { Icon } from "../controls";
import { currentMatch, query } from "../find/matches";
import { following, heldCalls, items } from "../state";
import { ItemView } from "./ItemView";
import { useFollow } from "./useFollow";

/** Only the newest items are in the page, so a long conversation costs no more than a short one. */
const PAGE = 60;

export function Transcript(): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  useFollow(scroller);

  const held = heldCalls.value;
  const all = items.value.slice(0, items.value.length - held);
  const newestPage = Math.max(all.length - PAGE, 0);
  const [first, setFirst] = useState(newestPage);
  // Old items leave a page at a time, and never while the user may be reading them.
  const start = following.value && newestPage - first > PAGE ? newestPage : Math.min(first, newestPage);
  if (start !== first) setFirst(start);
  // A match far back is drawn with a page around it, instead of with everything since.
  const sought = currentMatch.value?.position ?? start;
  const isFarBack = sought < start;
  const shown = isFarBack ? all.slice(Math.max(sought - PAGE / 2, 0), sought + PAGE / 2) : all.slice(start);
  const jumpToLatest = (): void => {
    query.value = null;
    following.value = true;
  };
  const showEarlier = (): void => {
    following.value = false;
    // The browser anchors the scroll position to what is in view, but not at the very top.
    scroller.current?.scrollBy({ top: 1 });
    setFirst(Math.max(start - PAGE, 0));
  };

  return (
    <div class="transcript-frame">
      <section
        class={following.value ? "transcript following" : "transcript"}
        ref={scroller}
        aria-label="Conversation"
        tabIndex={0}
      >
        <div class="items">
          {start > 0 && !isFarBack && (
            <button type="button" class="link earlier" onClick={showEarlier}>
              Show earlier messages ({formatExact(start)} not shown)
            </button>
          )}
          {shown.map((tracked) => (
            <ItemView key={tracked.peek().id} tracked={tracked} />
          ))}
          {held > 0 && <p class="meta">{plural(held, "more call")} after this one</p>}
        </div>
      </section>
      {(!following.value || isFarBack) && (
        <button type="button" class="button jump" onClick={jumpToLatest}>
          <Icon name="arrow-down" />
          Jump to latest
        </button>
      )}
    </div>
  );
}
