import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../labels";

export interface Answer<T> {
  value?: T;
  error?: string;
}

/** Asks anew when `inputs` change. The last answer stays until the next arrives, and an overtaken one is dropped. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[]): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  useEffect(() => {
    let isCurrent = true;
    ask().then(
      (value) => isCurrent && setAnswer({ value }),
      (error) => isCurrent && setAnswer({ error: messageOf(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, inputs);
  return answer;
}
