import * as vscode from "vscode";
import { SECTION, settings, writeSetting } from "../editor/settings";
import type { AgentInfo, Agents, SkillInfo } from "../generated/protocol";
import { type HostRequest, Problem } from "../host/process";

type Row = vscode.QuickPickItem & { run?(): unknown };

/** The workspace's skills and agent files. */
export class Catalogue {
  private readonly listed = new vscode.EventEmitter<{ skills: SkillInfo[] } | { agents: Agents }>();
  readonly onDidList = this.listed.event;

  constructor(private readonly request: HostRequest) {}

  async listSkills(): Promise<void> {
    this.listed.fire({ skills: await this.request("skills/list", {}) });
  }

  async switchSkill(name: string, enabled: boolean): Promise<void> {
    const others = settings()
      .get<string[]>("skills.disabled", [])
      .filter((each) => each !== name);
    await writeSetting("skills.disabled", enabled ? others : [...others, name]);
  }

  async listAgents(): Promise<Agents> {
    const agents = await this.request("agents/list", {});
    this.listed.fire({ agents });
    return agents;
  }

  async chooseAgent(): Promise<void> {
    const { agents, active } = await this.listAgents();
    const rows: Row[] = [
      {
        label: "No agent",
        description: active === null ? "current" : "",
        detail: "Your settings and instruction files alone",
        run: () => this.choose(null),
      },
      ...agents.map((agent) => this.rowOf(agent, active)),
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      { label: "$(gear) Manage Agents…", run: () => vscode.commands.executeCommand(`${SECTION}.manageAgents`) },
    ];
    await (await vscode.window.showQuickPick(rows, { title: "Agent" }))?.run?.();
  }

  /** Picking a wrong file chooses nothing, and shows its problem with the way to fix it. */
  private rowOf({ name, displayName, description, problem }: AgentInfo, active: string | null): Row {
    if (problem)
      return {
        label: `$(error) ${displayName}`,
        detail: problem.text,
        run: () => Promise.reject(new Problem(problem)),
      };
    return {
      label: displayName,
      description: name === active ? "current" : "",
      detail: description,
      run: () => this.choose(name),
    };
  }

  async choose(name: string | null): Promise<void> {
    this.listed.fire({ agents: await this.request("agents/choose", { name }) });
  }
}
