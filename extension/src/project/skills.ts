import * as vscode from "vscode";
import { settings, writeSetting } from "../editor/settings";
import type { SkillInfo } from "../generated/protocol";
import type { HostRequest } from "../host/process";

/** Lists the skills that the host finds, and switches them on and off. */
export class Skills {
  private readonly listed = new vscode.EventEmitter<SkillInfo[]>();
  readonly onDidList = this.listed.event;

  constructor(private readonly request: HostRequest) {}

  async list(): Promise<void> {
    this.listed.fire(await this.request("skills/list", {}));
  }

  async setEnabled(name: string, isEnabled: boolean): Promise<void> {
    const others = settings()
      .get<string[]>("skills.disabled", [])
      .filter((each) => each !== name);
    await writeSetting("skills.disabled", isEnabled ? others : [...others, name]);
  }
}
