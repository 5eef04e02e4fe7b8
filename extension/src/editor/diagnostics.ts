import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Diagnostic, GetDiagnostics, Severity } from "../generated/protocol";
import { filesInTabs, hasSameLines, isFile, uriOf } from "./documents";
import { canonical, isWithin } from "./paths";

const SEVERITIES: Partial<Record<vscode.DiagnosticSeverity, Severity>> = {
  [vscode.DiagnosticSeverity.Error]: "error",
  [vscode.DiagnosticSeverity.Warning]: "warning",
  [vscode.DiagnosticSeverity.Information]: "info",
};

const MAX_WAIT_MS = 1500;
/** Servers report in passes, such as syntax and then types. */
const QUIET_MS = 120;
const POLL_MS = 20;

/** Returns whether the condition came true in time. */
async function until(deadline: number, condition: () => boolean): Promise<boolean> {
  while (!condition() && Date.now() < deadline) await sleep(POLL_MS);
  return condition();
}

/** Many servers, TypeScript's among them, check only the files that have a tab. */
function kindOf({ languageId, uri }: vscode.TextDocument): string {
  return `${languageId} ${filesInTabs().some((each) => `${each}` === `${uri}`)}`;
}

/** The language servers' findings. No API says when a server has finished, so this watches what they report. */
export class Diagnostics {
  private readonly changedAt = new WeakMap<vscode.TextDocument, number>();
  private readonly reportedAt = new WeakMap<vscode.TextDocument, number>();
  /** Whether a server reports on a kind of document. One that stayed silent is not waited for again, until it reports. */
  private readonly isServed = new Map<string, boolean>();

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.onDidOpenTextDocument((document) => this.changedAt.set(document, Date.now())),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.changedAt.set(document, Date.now())),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        const reported = new Set(uris.map(String));
        for (const document of vscode.workspace.textDocuments.filter(({ uri }) => reported.has(String(uri)))) {
          this.reportedAt.set(document, Date.now());
          this.isServed.set(kindOf(document), true);
        }
      }),
    );
  }

  async get({ path: scope, settle }: GetDiagnostics): Promise<Diagnostic[]> {
    // A binary or huge file does not load, and has no diagnostics to wait for.
    if (settle !== null) await this.settle(settle).catch(() => {});
    const files = vscode.languages.getDiagnostics().filter(([uri, found]) => isFile(uri) && found.length > 0);
    const perFile = files.map(async ([uri, found]): Promise<Diagnostic[]> => {
      const path = await canonical(uri.fsPath);
      if (scope !== null && !isWithin(scope, path)) return [];
      return found.flatMap(({ range: { start }, severity: level, message, source }) => {
        const severity = SEVERITIES[level];
        if (!severity) return [];
        return { path, line: start.line + 1, column: start.character + 1, severity, message, source: source ?? null };
      });
    });
    return (await Promise.all(perFile)).flat();
  }

  private async settle(path: string): Promise<void> {
    const deadline = Date.now() + MAX_WAIT_MS;
    const document = await vscode.workspace.openTextDocument(await uriOf(path));
    const { uri, languageId, encoding } = document;
    const hasFindings = vscode.languages.getDiagnostics(uri).length > 0;
    const kind = kindOf(document);
    const isSilent = languageId === "plaintext" ? !this.isServed.get(kind) : this.isServed.get(kind) === false;
    if (document.isDirty || (isSilent && !hasFindings)) return;

    const onDisk = await vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { encoding });
    await until(deadline, () => hasSameLines(document.getText(), onDisk));
    const changedAt = this.changedAt.get(document) ?? 0;
    const patience = Math.min(deadline, changedAt + MAX_WAIT_MS);
    if (patience <= Date.now()) return;
    const hasReported = await until(patience, () => {
      const reportedAt = this.reportedAt.get(document) ?? 0;
      return reportedAt >= changedAt && Date.now() - reportedAt >= QUIET_MS;
    });
    if (!hasReported && !this.isServed.has(kind)) this.isServed.set(kind, false);
  }
}
