// The ways in which the host says no, and the fixes that it offers with them.
import { ResponseError } from "vscode-jsonrpc/node";
import type { Fix, Notice } from "../generated/protocol";

/** Whether the host itself answered a request with this error, as opposed to dying under it. */
export function isRefusal(error: unknown): error is ResponseError<{ fixes?: Fix[] } | undefined> {
  return error instanceof ResponseError;
}

/** A notice from the host that ends what the user asked for. */
export class Problem extends Error {
  constructor(readonly notice: Notice) {
    super(notice.text);
  }
}

/** The fixes that came with a failure. */
export function fixesOf(error: unknown): Fix[] {
  if (error instanceof Problem) return error.notice.fixes;
  return isRefusal(error) ? (error.data?.fixes ?? []) : [];
}
