// What the host may ask of the editor.

import type * as vscode from "vscode";
import type { EditorState } from "../generated/protocol";
import type { ClientServices } from "../host/process";
import type { McpMethod } from "../mcp/services";
import type { ApiKeys } from "../models/apiKeys";
import { Diagnostics } from "./diagnostics";
import { filesInTabs, namedEncoding, pathsOf, save, unsavedDocuments, unsavedText } from "./documents";
import type { EditorFocus } from "./focus";
import { revealFile } from "./navigation";
import { canonical } from "./paths";
import { SavedFiles } from "./savedFiles";
import { findSymbols } from "./symbols";

export function editorServices(
  keys: ApiKeys,
  focus: EditorFocus,
  subscriptions: vscode.Disposable[],
): Omit<ClientServices, McpMethod> {
  const diagnostics = new Diagnostics();
  const savedFiles = new SavedFiles();
  subscriptions.push(diagnostics.register(), savedFiles.register());
  return {
    "secrets/apiKey": ({ origin }) => keys.get(origin),
    "editor/state": () => editorState(focus),
    "editor/unsavedText": ({ path }) => unsavedText(path),
    "editor/diagnostics": (params) => diagnostics.get(params),
    "editor/reveal": ({ path, line }) => revealFile(path, line, true).then(() => null),
    "editor/encoding": ({ path }) => namedEncoding(path),
    "editor/save": ({ path }) => save(path),
    "editor/savedFiles": ({ sinceMs }) => savedFiles.since(sinceMs),
    "editor/symbols": ({ query }) => findSymbols(query),
  };
}

async function editorState(focus: EditorFocus): Promise<EditorState> {
  return {
    activeFile: focus.file ? await canonical(focus.file) : null,
    selection: focus.selection(),
    openFiles: await pathsOf(filesInTabs()),
    unsavedFiles: await pathsOf(unsavedDocuments().map((document) => document.uri)),
  };
}
