import * as vscode from "vscode";
import type { Notice } from "../generated/protocol";
import { uriOf } from "./documents";

/** The line of a file that a notice blames, if it blames one. */
export function blamedLine({ fixes }: Notice): { path: string; line: number } | undefined {
  const fix = fixes.find((each) => each.kind === "openFile");
  return fix?.line ? { path: fix.path, line: fix.line } : undefined;
}

/** Underlines what is wrong in a rules, hooks or instruction file. Each call replaces the last marker. */
export async function markProblem(markers: vscode.DiagnosticCollection, problem: Notice | null): Promise<void> {
  const blamed = problem && blamedLine(problem);
  const uri = blamed && (await uriOf(blamed.path));
  markers.clear();
  if (!problem || !blamed || !uri) return;
  const wholeLine = new vscode.Range(blamed.line - 1, 0, blamed.line - 1, Number.MAX_SAFE_INTEGER);
  markers.set(uri, [Object.assign(new vscode.Diagnostic(wholeLine, problem.text), { source: "Coding Harness" })]);
}
