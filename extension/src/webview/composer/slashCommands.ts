import { post, runCommand } from "../bridge";
import { dialog } from "../state";
import { setDraft } from "./draft";

export interface SlashCommand {
  name: string;
  description: string;
  run(): void;
}

export const SLASH_COMMANDS: SlashCommand[] = [
  { name: "/plan", description: "Plan, and change nothing", run: () => post({ type: "setMode", mode: "plan" }) },
  { name: "/model", description: "Choose a model", run: () => runCommand("chooseModel") },
  { name: "/resume", description: "Go back to a conversation", run: () => runCommand("searchChats") },
  { name: "/revert", description: "Undo the last task's changes", run: () => runCommand("revertLastTask") },
  { name: "/clear", description: "Start a new conversation", run: () => runCommand("newTask") },
  { name: "/compact", description: "Summarise earlier messages", run: () => runCommand("compact") },
  { name: "/context", description: "See what fills the window", run: () => dialog.show("context") },
  { name: "/settings", description: "Change common settings", run: () => dialog.show("settings") },
  { name: "/help", description: "List commands and keys", run: () => dialog.show("help") },
];

export function runSlashCommand({ run }: SlashCommand): void {
  setDraft("");
  run();
}
