// Wording that the panel and the editor's own notifications share.

import { plural } from "./format";
import type { InstructionFiles, InstructionState, Mode, Proposal } from "./generated/protocol";
import type { Remedy } from "./panelProtocol";

export const REMEDY_LABELS: Record<Remedy["kind"], string> = {
  setApiKey: "Set API Key",
  chooseModel: "Choose Model",
  useOfflinePlanner: "Try the Offline Planner",
  chooseInstructions: "Choose Instruction Files",
  reviewProject: "Review",
  chooseAgent: "Choose Agent",
  revertLastTask: "Revert",
  openSetting: "Open Setting",
  openFile: "Open File",
  manageTrust: "Manage Workspace Trust",
  openFolder: "Open Folder",
  restartHost: "Try Again",
  showLog: "Show Log",
};

export const MODES: Record<Mode, { icon: string; label: string; detail: string }> = {
  ask: { icon: "question", label: "Ask", detail: "Reads by itself, and asks before edits and other commands" },
  accept_edits: { icon: "edit", label: "Accept edits", detail: "Also creates and edits files by itself" },
  plan: { icon: "checklist", label: "Plan", detail: "Only reads, and changes nothing" },
  no_ask: { icon: "mute", label: "Never ask", detail: "Refuses whatever it would have to ask about" },
  bypass: { icon: "warning", label: "Bypass", detail: "Runs everything unasked, unless a rule says otherwise" },
};

const EDIT_WORDING = {
  create: { request: "create a file", accept: "Apply" },
  modify: { request: "edit a file", accept: "Apply" },
  delete: { request: "delete a file", accept: "Delete" },
};

/** A proposal that asks for the user's words, rather than for leave to do something. */
export type Talk = Extract<Proposal, { kind: "question" | "plan" }>;
export type Action = Exclude<Proposal, Talk>;

export function isTalk(proposal: Proposal): proposal is Talk {
  return proposal.kind === "question" || proposal.kind === "plan";
}

/** What a proposal asks leave to do, and the label of the button that grants it. */
export function proposalWording(proposal: Action): { request: string; accept: string } {
  switch (proposal.kind) {
    case "edit":
      return EDIT_WORDING[proposal.file.kind];
    case "edits":
      return { request: `change ${plural(proposal.edits.length, "file")}`, accept: "Apply" };
    case "command":
      return proposal.outsideSandbox
        ? { request: "run outside the sandbox", accept: "Run unconfined" }
        : { request: "run a command", accept: "Run" };
    case "call":
      return { request: "use a tool", accept: "Allow" };
    case "save":
      return { request: "save your unsaved text first", accept: "Save and continue" };
    case "read":
      return { request: "read a file", accept: "Allow" };
    case "fetch":
      return { request: proposal.isRedirect ? "follow a redirect" : "fetch a web page", accept: "Fetch" };
  }
}

/** A file that is sent whole needs no word. */
export const INSTRUCTION_STATES: Record<InstructionState, string> = {
  sent: "",
  cut: "cut for size",
  skipped: "skipped for size",
  duplicate: "same as another file",
  notPinned: "not pinned",
};

export function instructionsSummary({ files, pinned }: InstructionFiles): string {
  if (files.length === 0) return "No instruction file was found.";
  const names = files.map(({ path, state }) => (state === "sent" ? path : `${path} (${INSTRUCTION_STATES[state]})`));
  return `Instruction files${pinned ? ", pinned" : ""}: ${names.join(", ")}.`;
}
