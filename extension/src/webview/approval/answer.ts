import type { Decision } from "../../generated/protocol";
import { post } from "../bridge";
import { focusComposer, following } from "../state";

export function answerCard(approval: string, decision: Decision): void {
  post({ type: "answer", approval, decision });
  following.value = true;
  focusComposer();
}
