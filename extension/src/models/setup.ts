import * as vscode from "vscode";
import { settings, writeSetting, writeSettings } from "../editor/settings";
import type { EndpointInfo } from "../generated/protocol";
import type { Supervisor } from "../host/supervisor";
import type { ApiKeys } from "./apiKeys";
import { pickModel } from "./modelPicker";
import { OFFLINE_PLANNER, PRESETS, type Preset, urlProblem } from "./presets";

/** Leads from no settings at all to a provider, its key and a model. */
export class ModelSetup {
  constructor(
    private readonly host: Supervisor,
    private readonly keys: ApiKeys,
  ) {}

  async setApiKey(): Promise<void> {
    const { origin } = await this.host.configure();
    if (origin) await this.keys.prompt(origin);
    else
      await this.chooseModelAt(await this.chooseProvider("The offline planner needs no key. Choose a provider first"));
  }

  async chooseModel(): Promise<void> {
    const endpoint = await this.host.configure();
    // The default provider is not contacted until the user has shown that they want it.
    const isChosen =
      endpoint.origin !== null &&
      (endpoint.model || settings().get("baseUrl") || (await this.keys.get(endpoint.origin)));
    await this.chooseModelAt(isChosen ? endpoint : await this.chooseProvider());
  }

  async useOfflinePlanner(): Promise<void> {
    await this.switchTo(OFFLINE_PLANNER, undefined);
  }

  private async chooseModelAt(endpoint: EndpointInfo | undefined): Promise<void> {
    if (!endpoint?.origin) return;
    const choice = await pickModel(endpoint, this.host.request("models/list", {}));
    switch (choice?.kind) {
      case "model":
        return writeSetting("model", choice.id);
      case "provider":
        return this.chooseModelAt(await this.chooseProvider());
      case "key":
        await this.keys.prompt(endpoint.origin);
        return this.chooseModelAt(endpoint);
    }
  }

  /** Returns the new endpoint, unless the user backed out. */
  private async chooseProvider(placeHolder = "Where should requests go?"): Promise<EndpointInfo | undefined> {
    const preset = await pickPreset(placeHolder);
    if (!preset) return undefined;
    const baseUrl = preset.asksUrl ? await askUrl(preset) : preset.baseUrl;
    if (preset.asksUrl && !baseUrl) return undefined;
    const endpoint = await this.switchTo(preset, baseUrl);
    const { origin } = endpoint;
    const lacksKey = origin !== null && preset.asksKey && !(await this.keys.get(origin));
    return lacksKey && !(await this.keys.prompt(origin)) ? undefined : endpoint;
  }

  private async switchTo({ provider }: Preset, baseUrl: string | undefined): Promise<EndpointInfo> {
    const previous = settings().get("provider");
    const isSame = settings().get("baseUrl") === (baseUrl ?? "") && (previous === provider || previous === "mock");
    const endpoint = isSame ? { baseUrl } : { model: undefined, baseUrl };
    // The planner uses no URL or model, so a visit to it leaves both in place for the way back.
    await writeSettings(provider === "mock" ? { provider } : { ...endpoint, provider });
    return this.host.configure();
  }
}

async function pickPreset(placeHolder: string): Promise<Preset | undefined> {
  const rows = PRESETS.flatMap((preset, index): (vscode.QuickPickItem & { preset?: Preset })[] => {
    const row = { label: preset.label, description: preset.description ?? preset.baseUrl, preset };
    const startsGroup = preset.group !== PRESETS[index - 1]?.group;
    return startsGroup ? [{ label: preset.group, kind: vscode.QuickPickItemKind.Separator }, row] : [row];
  });
  return (await vscode.window.showQuickPick(rows, { title: "Provider", placeHolder, ignoreFocusOut: true }))?.preset;
}

async function askUrl(preset: Preset): Promise<string | undefined> {
  const url = await vscode.window.showInputBox({
    title: preset.label,
    prompt: "The endpoint's base URL, which usually ends in /v1.",
    value: preset.baseUrl ?? settings().get("baseUrl"),
    ignoreFocusOut: true,
    validateInput: urlProblem,
  });
  return url?.trim();
}
