import * as vscode from "vscode";
import type { Symbol as FoundSymbol, Location, SymbolQuery } from "../generated/protocol";
import { isFile, uriOf } from "./documents";
import { canonical } from "./paths";

/** Each result may load a document, and the model could read no more than this anyway. */
const MAX_RESULTS = 200;

const PROVIDERS = { definition: "vscode.executeDefinitionProvider", references: "vscode.executeReferenceProvider" };

async function locationOf({ uri, range: { start } }: vscode.Location): Promise<Location> {
  return { path: await canonical(uri.fsPath), line: start.line + 1, column: start.character + 1 };
}

async function named(name: string): Promise<FoundSymbol[]> {
  const found = await vscode.commands.executeCommand<vscode.SymbolInformation[]>(
    "vscode.executeWorkspaceSymbolProvider",
    name,
  );
  const inFiles = found.filter(({ location }) => isFile(location.uri)).slice(0, MAX_RESULTS);
  return Promise.all(
    inFiles.map(async ({ location, kind, name }) => ({
      at: await locationOf(location),
      text: `${vscode.SymbolKind[kind].toLowerCase()} ${name}`,
    })),
  );
}

async function quoted(location: vscode.Location): Promise<FoundSymbol> {
  const text = await Promise.resolve(vscode.workspace.openTextDocument(location.uri))
    .then((document) => document.lineAt(location.range.start.line).text)
    // A server's index can name a file or a line that is gone.
    .catch(() => "");
  return { at: await locationOf(location), text };
}

export async function findSymbols(query: SymbolQuery): Promise<FoundSymbol[]> {
  if (query.kind === "workspace") return named(query.name);
  const { path, line, column } = query.at;
  const found = await vscode.commands.executeCommand<(vscode.Location | vscode.LocationLink)[]>(
    PROVIDERS[query.kind],
    await uriOf(path),
    new vscode.Position(line - 1, column - 1),
  );
  const locations = found.map((each) =>
    "uri" in each ? each : new vscode.Location(each.targetUri, each.targetSelectionRange ?? each.targetRange),
  );
  return Promise.all(
    locations
      .filter(({ uri }) => isFile(uri))
      .slice(0, MAX_RESULTS)
      .map(quoted),
  );
}
