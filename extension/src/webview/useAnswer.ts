import { useEffect, useMemo, useState } from "preact/hooks";
import { messageOf } from "../format";

export interface Answer<T> {
  value?: T;
  error?: string;
  /** Whether the answer to the current inputs is still to come. */
  isStale: boolean;
}

/** Asks anew when `inputs` change. The last answer stays until the next arrives, and an overtaken one is dropped. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[]): Answer<T> {
  const question = useMemo(Symbol, inputs);
  const [answer, setAnswer] = useState<{ value?: T; error?: string; question?: symbol }>({});
  useEffect(() => {
    let isCurrent = true;
    ask().then(
      (value) => isCurrent && setAnswer({ value, question }),
      (error) => isCurrent && setAnswer({ error: messageOf(error), question }),
    );
    return () => {
      isCurrent = false;
    };
  }, [question]);
  return { value: answer.value, error: answer.error, isStale: answer.question !== question };
}
