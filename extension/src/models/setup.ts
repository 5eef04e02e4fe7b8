import * as vscode from "vscode";
import type { ShownChat } from "../chat/shown";
import { settings, writeSetting, writeSettings } from "../editor/settings";
import type { EndpointInfo } from "../generated/protocol";
import type { Supervisor } from "../host/supervisor";
import type { ApiKeys } from "./apiKeys";
import { pickModel } from "./modelPicker";
import { OFFLINE_PLANNER, PRESETS, type Preset, urlProblem } from "./presets";

/** The chat that was on show when the first picker opened. Without a folder there is none. */
interface TargetChat {
  id: string | null;
  endpoint: EndpointInfo | null;
}

/** Leads from no settings at all to a provider, its key and a model. A choice is for one chat, and for new ones. */
export class ModelSetup {
  constructor(
    private readonly host: Supervisor,
    private readonly keys: ApiKeys,
    private readonly shown: ShownChat,
  ) {}

  async setApiKey(): Promise<void> {
    const chat = await this.target();
    const { origin } = chat.endpoint ?? (await this.host.configure());
    if (origin) await this.keys.prompt(origin);
    else await this.chooseProvider(chat, "The offline planner needs no key. Choose a provider first");
  }

  async chooseModel(): Promise<void> {
    const chat = await this.target();
    const endpoint = await this.host.configure();
    const own = chat.endpoint;
    if (chat.id !== null && own?.origin && own.origin !== endpoint.origin)
      return this.chooseAtOwnEndpoint(chat, chat.id, own.origin);
    // The default provider is not contacted until the user has shown that they want it.
    const isChosen =
      endpoint.origin !== null &&
      (endpoint.model || settings().get("baseUrl") || (await this.keys.get(endpoint.origin)));
    await (isChosen ? this.chooseModelAt(chat, endpoint) : this.chooseProvider(chat));
  }

  async useOfflinePlanner(): Promise<void> {
    const chat = await this.target();
    await this.switchTo(OFFLINE_PLANNER, undefined);
    await this.applyTo(chat);
  }

  private async target(): Promise<TargetChat> {
    return { id: await this.shown.id(), endpoint: this.shown.endpoint() };
  }

  private async applyTo({ id }: TargetChat): Promise<void> {
    if (id !== null) await this.host.request("models/choose", { conversation: id, model: null });
  }

  /** The settings name another endpoint by now, and stay as they are. */
  private async chooseAtOwnEndpoint(chat: TargetChat, conversation: string, origin: string): Promise<void> {
    const choice = await pickModel(origin, chat.endpoint?.model, this.host.request("models/list", { conversation }));
    switch (choice?.kind) {
      case "model":
        await this.host.request("models/choose", { conversation, model: choice.id });
        return;
      case "provider":
        return this.chooseProvider(chat);
      case "key":
        await this.keys.prompt(origin);
        return this.chooseAtOwnEndpoint(chat, conversation, origin);
    }
  }

  private async chooseModelAt(chat: TargetChat, endpoint: EndpointInfo): Promise<void> {
    const { origin } = endpoint;
    if (!origin) return;
    const inUse = chat.endpoint ?? endpoint;
    const current = inUse.origin === origin ? inUse.model : undefined;
    const choice = await pickModel(origin, current, this.host.request("models/list", { conversation: null }));
    switch (choice?.kind) {
      case "model":
        await this.host.writeDefaults(() => writeSetting("model", choice.id));
        return this.applyTo(chat);
      case "provider":
        return this.chooseProvider(chat);
      case "key":
        await this.keys.prompt(origin);
        return this.chooseModelAt(chat, endpoint);
    }
  }

  /** Goes on to the provider's key and its models. */
  private async chooseProvider(chat: TargetChat, placeHolder = "Where should requests go?"): Promise<void> {
    const preset = await pickPreset(placeHolder);
    if (!preset) return;
    const baseUrl = preset.asksUrl ? await askUrl(preset) : preset.baseUrl;
    if (preset.asksUrl && !baseUrl) return;
    const endpoint = await this.switchTo(preset, baseUrl);
    const { origin, model } = endpoint;
    const lacksKey = origin !== null && preset.asksKey && !(await this.keys.get(origin));
    if (lacksKey && !(await this.keys.prompt(origin))) return;
    // A running task would fail at an endpoint without a model, so the chat keeps its own until one is chosen.
    const isUsable = origin === null || model !== "";
    if (isUsable) await this.applyTo(chat);
    await this.chooseModelAt(isUsable ? { ...chat, endpoint } : chat, endpoint);
  }

  private switchTo({ provider }: Preset, baseUrl: string | undefined): Promise<EndpointInfo> {
    const previous = settings().get("provider");
    const isSame = settings().get("baseUrl") === (baseUrl ?? "") && (previous === provider || previous === "mock");
    const endpoint = isSame ? { baseUrl } : { model: undefined, baseUrl };
    // The planner uses no URL or model, so a visit to it leaves both in place for the way back.
    return this.host.writeDefaults(() => writeSettings(provider === "mock" ? { provider } : { ...endpoint, provider }));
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
