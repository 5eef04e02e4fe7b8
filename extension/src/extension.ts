import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { AgentChooser } from "./agents/chooser";
import { AgentManager } from "./agents/manager";
import { ChatController } from "./chat/controller";
import type { ShownChat } from "./chat/shown";
import { ConversationCommands } from "./conversations/commands";
import type { ListRow } from "./conversations/list";
import { EditorFocus } from "./editor/focus";
import { reportSaves } from "./editor/savedFiles";
import { editorServices } from "./editor/services";
import { SECTION } from "./editor/settings";
import { Supervisor } from "./host/supervisor";
import { McpServers } from "./mcp/servers";
import { mcpServices } from "./mcp/services";
import { ApiKeys } from "./models/apiKeys";
import { ModelSetup } from "./models/setup";
import { Instructions } from "./project/instructions";
import { Permissions } from "./project/permissions";
import { Skills } from "./project/skills";
import { Remedies } from "./remedies";

/** A host that does not answer must still be stopped. */
const LAST_DRAFT_MS = 1000;

let shutDown: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Coding Harness", "log");
  const focus = new EditorFocus();
  context.subscriptions.push(log, focus.register());
  const keys = new ApiKeys(context.secrets);
  const services = { ...editorServices(keys, focus, context.subscriptions), ...mcpServices(context.secrets) };
  const host = new Supervisor(context, services, log);
  const mcp = new McpServers(host);
  const shown: ShownChat = {
    id: () => chat.shownId(),
    is: (id) => chat.conversation.isShown(id),
    endpoint: () => chat.conversation.endpoint,
  };
  const setup = new ModelSetup(host, keys, shown);
  const instructions = new Instructions(host.request);
  const permissions = new Permissions(host.request, shown);
  const skills = new Skills(host.request);
  const chooser = new AgentChooser(host.request, shown);
  const remedies = new Remedies(host, setup, instructions, log);
  const chat: ChatController = new ChatController(context, {
    host,
    remedies,
    instructions,
    permissions,
    skills,
    agents: chooser,
    mcp,
    focus,
    log,
  });
  const saved = new ConversationCommands(host.request, chat);
  const agents = new AgentManager(context.extensionUri, { host, chooser, remedies });
  context.subscriptions.push(agents.register(), reportSaves(host));

  const commands: Record<string, (row: ListRow) => unknown> = {
    newTask: () => chat.open(null),
    openPanel: () => chat.view.revealSideBar(),
    openInEditor: () => chat.view.openTab(),
    runTask: () => chat.runTask(),
    askAboutSelection: () => chat.askAboutSelection(),
    stop: () => chat.conversation.request("conversation/stop", {}),
    setApiKey: () => setup.setApiKey(),
    chooseModel: () => setup.chooseModel(),
    chooseMode: () => permissions.chooseMode(),
    // An agent file can set the mode.
    chooseAgent: () => chooser.pick().then(() => permissions.describe()),
    manageAgents: () => agents.manage(),
    manageMcp: () => chat.show("mcp"),
    reloadMcp: () => mcp.act({ kind: "reload" }).then(() => chat.show("mcp")),
    openRules: () => permissions.openRules(),
    reviewProject: () => chat.show("project"),
    applyProposal: () => chat.relay.answerShown({ kind: "approve" }),
    rejectProposal: () => chat.relay.answerShown({ kind: "reject", note: null }),
    compact: () => chat.compact(),
    openInstructions: () => instructions.open(),
    reloadInstructions: () => instructions.reload(),
    previewContext: () => chat.previewContext(),
    reviewChanges: () => chat.reviewChanges(),
    revertLastTask: () => chat.revertLastTask(),
    toggleConversations: () => chat.list.toggle(),
    hideConversations: () => chat.list.setShown(false),
    refreshSessions: () => chat.list.setShown(true),
    openConversation: (row) => chat.open(row.summary.id),
    searchChats: () => saved.search(),
    renameChat: (row) => saved.rename(row),
    deleteChat: (row) => saved.delete(row),
    exportListedChat: (row) => saved.exportListed(row),
    exportChat: () => saved.exportCurrent(),
    importChat: () => saved.import(),
    showStorage: () => saved.showLocation(),
    openSettings: () => chat.show("settings"),
    showLog: () => log.show(),
  };
  for (const [name, action] of Object.entries(commands)) {
    context.subscriptions.push(
      vscode.commands.registerCommand(`${SECTION}.${name}`, (row) => remedies.attempt(() => action(row))),
    );
  }
  shutDown = async () => {
    await Promise.race([chat.drafts.flush(), sleep(LAST_DRAFT_MS)]);
    await host.stop();
  };
  host.restart();
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
