import * as vscode from "vscode";
import { messageOf } from "../format";
import type { Configure, JsonValue, ProxySettings, SettingLayers } from "../generated/protocol";
import { type Environment, PANEL_SETTINGS } from "../panelProtocol";

export const SECTION = "codingHarness";

export function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration(SECTION);
}

/** The workspace's folders on this machine's disk. */
export function workspaceRoots(): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

/** Only explicit values are sent: the defaults, and what a workspace may set, are the host's to decide. */
export function currentConfiguration(extension: vscode.Extension<unknown>, keepModels: boolean): Configure {
  const layers: SettingLayers = { user: {}, workspace: {} };
  const current = settings();
  for (const name of Object.keys(extension.packageJSON.contributes.configuration.properties)) {
    const key = name.slice(SECTION.length + 1);
    const values = current.inspect<JsonValue>(key);
    if (values?.globalValue !== undefined) layers.user[key] = values.globalValue;
    if (values?.workspaceValue !== undefined) layers.workspace[key] = values.workspaceValue;
  }
  return { roots: workspaceRoots(), settings: layers, proxy: userProxy(), keepModels };
}

/** The dialog's settings, as the manifest describes them. */
export function panelSettings(extension: vscode.Extension<unknown>): Environment["settings"] {
  const entries = Object.keys(PANEL_SETTINGS).map((key) => {
    const schema = extension.packageJSON.contributes.configuration.properties[`${SECTION}.${key}`];
    return [key, { value: settings().get(key) ?? null, description: schema.markdownDescription, options: schema.enum }];
  });
  return Object.fromEntries(entries);
}

/** Writes a user setting, or the workspace's own value where that would hide it. */
export function writeSetting(
  key: string,
  value: JsonValue | undefined,
  target?: vscode.ConfigurationTarget,
): Promise<void> {
  return writeSettings({ [key]: value }, target);
}

/** Writes settings that belong together, in order. A failure says which of them were already changed. */
export async function writeSettings(
  values: Record<string, JsonValue | undefined>,
  target?: vscode.ConfigurationTarget,
): Promise<void> {
  // Every registered setting has a default. After an update, the window may still hold the last version's.
  const unregistered = Object.keys(values).find((key) => settings().inspect(key)?.defaultValue === undefined);
  if (unregistered) {
    throw new Error(
      `${SECTION}.${unregistered} is not registered in this window, so no setting was changed. Finish any running task, ` +
        "run Developer: Reload Window and try again. If that does not help, reinstall Coding Harness where the workspace is.",
    );
  }
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const changed: string[] = [];
  for (const [key, value] of Object.entries(values)) {
    try {
      await settings().update(
        key,
        value,
        target ?? (settings().inspect(key)?.workspaceValue === undefined ? Global : Workspace),
      );
    } catch (cause) {
      const outcome = changed.length > 0 ? `Already changed: ${changed.join(", ")}.` : "No setting was changed.";
      throw new Error(`${SECTION}.${key} was not saved. ${outcome} ${messageOf(cause)}`, { cause });
    }
    changed.push(`${SECTION}.${key}`);
  }
}

/** The user's proxy, never the workspace's: a project must not be able to reroute requests. */
function userProxy(): ProxySettings {
  const http = vscode.workspace.getConfiguration("http");
  return {
    url: http.inspect<string>("proxy")?.globalValue ?? "",
    noProxy: http.inspect<string[]>("noProxy")?.globalValue ?? [],
  };
}
