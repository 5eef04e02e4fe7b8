import { basename } from "node:path";
import * as vscode from "vscode";
import { ChatAnswers, type ShownChat } from "../chat/shown";
import { SECTION } from "../editor/settings";
import type { AgentInfo, Agents } from "../generated/protocol";
import { Problem } from "../host/failures";
import type { HostRequest } from "../host/process";

type Row = vscode.QuickPickItem & { run?(): unknown };

/** A row has one line, which the file's whole path would fill before its problem began. */
export function detailOf({ problem, absolutePath, description }: AgentInfo): string {
  return problem?.text.replace(absolutePath, () => basename(absolutePath)) ?? description;
}

/** Lists the workspace's agent files, and chooses the one that runs a chat's tasks. */
export class AgentChooser {
  private readonly listed = new vscode.EventEmitter<Agents>();
  readonly onDidList = this.listed.event;
  private readonly answers: ChatAnswers<Agents>;

  constructor(
    private readonly request: HostRequest,
    private readonly shown: ShownChat,
  ) {
    this.answers = new ChatAnswers(shown, (agents) => this.listed.fire(agents));
  }

  async list(id?: string | null): Promise<Agents> {
    const conversation = id ?? (await this.shown.id());
    return this.answers.ask(conversation, () => this.request("agents/list", { conversation }));
  }

  async pick(): Promise<void> {
    const conversation = await this.shown.id();
    const { agents, active } = await this.list(conversation);
    const rows: Row[] = [
      {
        label: "No agent",
        description: active === null ? "current" : "",
        detail: "Your settings and instruction files alone",
        run: () => this.choose(null, conversation),
      },
      ...agents.map((agent) => this.rowOf(agent, active, conversation)),
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      { label: "$(gear) Manage Agents…", run: () => vscode.commands.executeCommand(`${SECTION}.manageAgents`) },
    ];
    await (await vscode.window.showQuickPick(rows, { title: "Agent" }))?.run?.();
  }

  /** Picking a wrong file chooses nothing, and shows its problem with the way to fix it. */
  private rowOf(agent: AgentInfo, active: string | null, conversation: string | null): Row {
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
      run: () => this.choose(name, conversation),
    };
  }

  async choose(name: string | null, id?: string | null): Promise<void> {
    const conversation = id ?? (await this.shown.id());
    await this.answers.ask(conversation, () => this.request("agents/choose", { conversation, name }));
  }
}
