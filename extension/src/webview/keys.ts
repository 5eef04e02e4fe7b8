export const IS_MAC = navigator.userAgent.includes("Macintosh");

/** Whether an input method is using the key, to pick or confirm text. */
export function isComposing(event: KeyboardEvent): boolean {
  // Safari ends the composition before the key event, and marks that event with code 229.
  return event.isComposing || event.keyCode === 229;
}

/** Enter submits a field, unless it confirms IME text or Shift asks for a new line. */
export function isSubmitKey(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !isComposing(event);
}

/** A field's key handler. Submitting may move the focus, and the Enter must not then be typed there. */
export function onSubmitKey(submit: () => unknown): (event: KeyboardEvent) => void {
  return (event) => {
    if (!isSubmitKey(event)) return;
    event.preventDefault();
    submit();
  };
}
