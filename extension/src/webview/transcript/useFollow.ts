import { useSignalEffect } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { following } from "../state";

/** Scroll positions are fractional, so "at the end" needs some slack. */
const SLACK_PX = 4;

/** Keeps the end in view as the content grows, until the user scrolls up, and again once they are back. */
export function useFollow(scroller: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return undefined;
    const isAtEnd = (): boolean => element.scrollHeight - element.scrollTop - element.clientHeight <= SLACK_PX;
    let lastTop = element.scrollTop;
    const onScroll = (): void => {
      if (isAtEnd()) following.value = true;
      else if (element.scrollTop < lastTop) following.value = false;
      lastTop = element.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      if (following.value) element.scrollTop = element.scrollHeight;
      onScroll();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    element.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, [scroller]);

  useSignalEffect(() => {
    if (following.value) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });
}
