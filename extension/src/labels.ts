// Wording that the panel and the editor's own notifications share.

import type { Proposal } from "./generated/protocol";
import type { Remedy } from "./panelProtocol";

export const REMEDY_LABELS: Record<Remedy["kind"], string> = {
  setApiKey: "Set API Key",
  chooseModel: "Choose Model",
  useOfflinePlanner: "Try the Offline Planner",
  openSetting: "Open Setting",
  openFile: "Open File",
  manageTrust: "Manage Workspace Trust",
  openFolder: "Open Folder",
  restartHost: "Try Again",
  showLog: "Show Log",
};

const EDIT_WORDING = {
  create: { request: "create a file", accept: "Apply" },
  modify: { request: "edit a file", accept: "Apply" },
  delete: { request: "delete a file", accept: "Delete" },
};

/** What a proposal asks leave to do, and the label of the button that grants it. */
export function proposalWording(proposal: Proposal): { request: string; accept: string } {
  switch (proposal.kind) {
    case "edit":
      return EDIT_WORDING[proposal.file.kind];
    case "command":
      return { request: "run a command", accept: "Run" };
    case "read":
      return { request: "read a file", accept: "Allow" };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
