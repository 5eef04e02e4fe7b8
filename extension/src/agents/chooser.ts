import { basename } from "node:path";
import * as vscode from "vscode";
import { SECTION } from "../editor/settings";
import type { AgentInfo, Agents } from "../generated/protocol";
import { Problem } from "../host/failures";
import type { HostRequest } from "../host/process";

type Row = vscode.QuickPickItem & { run?(): unknown };

/** A row has one line, which the file's whole path would fill before its problem began. */
export function detailOf({ problem, absolutePath, description }: AgentInfo): string {
  return problem?.text.replace(absolutePath, () => basename(absolutePath)) ?? description;
}

/** Lists the workspace's agent files, and chooses the one that runs its tasks. */
export class AgentChooser {
  private readonly listed = new vscode.EventEmitter<Agents>();
  readonly onDidList = this.listed.event;

  constructor(private readonly request: HostRequest) {}

  async list(): Promise<Agents> {
    const agents = await this.request("agents/list", {});
    this.listed.fire(agents);
    return agents;
  }

  async pick(): Promise<void> {
    const { agents, active } = await this.list();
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
  private rowOf(agent: AgentInfo, active: string | null): Row {
    const { name, displayName, problem } = agent;
    if (problem)
      return {
        label: `$(error) ${displayName}`,
        detail: detailOf(agent),
        run: () => Promise.reject(new Problem(problem)),
      };
    return {
      label: displayName,
      description: name === active ? "current" : "",
      detail: detailOf(agent),
      run: () => this.choose(name),
    };
  }

  async choose(name: string | null): Promise<void> {
    this.listed.fire(await this.request("agents/choose", { name }));
  }
}
