import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import { Icon } from "../controls";
import { following } from "../state";

/** Holds a fold open while Find is showing a match in it. */
export const Unfolded = createContext(false);

interface FoldProps {
  class: string;
  /** Holds until the user opens or closes the fold themselves. */
  openByDefault: boolean;
  /** It sits outside the transcript, whose scrolling it leaves alone. */
  isDocked?: boolean;
  summary: ComponentChildren;
  /** Controls beside the summary. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** One row that opens to show more. What is folded away is not rendered. */
export function Fold({ class: classes, openByDefault, isDocked, summary, actions, children }: FoldProps): JSX.Element {
  const [chosen, choose] = useState<boolean>();
  const isOpen = useContext(Unfolded) || (chosen ?? openByDefault);
  const toggle = (): void => {
    // Following the end would scroll away the row that was just opened.
    if (!isOpen && !isDocked) following.value = false;
    choose(!isOpen);
  };
  return (
    <div class={`fold ${classes}`}>
      <div class="fold-header">
        <button type="button" class="row" aria-expanded={isOpen} onClick={toggle}>
          {summary}
          <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
        </button>
        {actions}
      </div>
      {isOpen && <div class="fold-body">{children}</div>}
    </div>
  );
}
