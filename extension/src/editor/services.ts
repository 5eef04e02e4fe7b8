// What the host may ask of the editor.

import * as vscode from "vscode";
import type { Diagnostic, EditorState, Severity } from "../generated/protocol";
import type { ClientServices } from "../host/process";
import type { ApiKeys } from "../models/apiKeys";
import type { EditorFocus } from "./focus";
import { revealFile } from "./navigation";
import { canonical, isWithin } from "./paths";

const SEVERITIES: Partial<Record<vscode.DiagnosticSeverity, Severity>> = {
  [vscode.DiagnosticSeverity.Error]: "error",
  [vscode.DiagnosticSeverity.Warning]: "warning",
  [vscode.DiagnosticSeverity.Information]: "info",
};

export function editorServices(keys: ApiKeys, focus: EditorFocus): ClientServices {
  return {
    "secrets/apiKey": ({ origin }) => keys.get(origin),
    "editor/state": () => editorState(focus),
    "editor/unsavedText": ({ path }) => unsavedText(path),
    "editor/diagnostics": ({ path }) => diagnostics(path),
    "editor/reveal": ({ path, line }) => revealFile(path, line, true).then(() => null),
  };
}

function isFile(uri: vscode.Uri): boolean {
  return uri.scheme === "file";
}

function unsavedDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((document) => document.isDirty && isFile(document.uri));
}

async function pathsOf(uris: vscode.Uri[]): Promise<string[]> {
  return [...new Set(await Promise.all(uris.filter(isFile).map((uri) => canonical(uri.fsPath))))];
}

async function editorState(focus: EditorFocus): Promise<EditorState> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return {
    activeFile: focus.file ? await canonical(focus.file) : null,
    selection: focus.selection(),
    openFiles: await pathsOf(tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? [input.uri] : []))),
    unsavedFiles: await pathsOf(unsavedDocuments().map((document) => document.uri)),
  };
}

async function unsavedText(path: string): Promise<string | null> {
  for (const document of unsavedDocuments()) {
    if (isWithin(path, await canonical(document.uri.fsPath))) return document.getText();
  }
  return null;
}

async function diagnostics(scope: string | null): Promise<Diagnostic[]> {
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
