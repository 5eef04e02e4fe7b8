import * as vscode from "vscode";
import { messageOf } from "../format";
import type { ConversationSummary } from "../generated/protocol";
import type { HostRequest } from "../host/process";
import { dayOf, factsOf, titleOf } from "./wording";

type Row = vscode.QuickPickItem & { id?: string };

/** A search reads every log, so it waits for a pause in the typing. */
const PAUSE_MS = 150;

function rowOf(summary: ConversationSummary): Row {
  const description = `${dayOf(summary.updatedMs, new Date())} · ${factsOf(summary)}`;
  return { id: summary.id, label: titleOf(summary), description, detail: summary.excerpt ?? undefined };
}

/** Lists the conversations, and searches their whole text as the user types. */
export function pickConversation(request: HostRequest): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = "Search Chats";
  picker.placeholder = "Text from any message or tool call";
  picker.matchOnDetail = true;
  let pause: NodeJS.Timeout | undefined;

  const search = async (query: string): Promise<void> => {
    picker.busy = true;
    const rows = await request("conversations/list", { query }).then(
      (found): Row[] => (found.length > 0 ? found.map(rowOf) : [{ label: "No conversation was found." }]),
      (error): Row[] => [{ label: `$(warning) ${messageOf(error)}` }],
    );
    if (query !== picker.value) return;
    picker.items = rows.map((row) => ({ ...row, alwaysShow: true }));
    picker.busy = false;
  };

  return new Promise<string | undefined>((resolve) => {
    picker.onDidChangeValue((query) => {
      clearTimeout(pause);
      pause = setTimeout(() => search(query), PAUSE_MS);
    });
    picker.onDidAccept(() => picker.selectedItems[0]?.id && resolve(picker.selectedItems[0].id));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    void search("");
  }).finally(() => {
    clearTimeout(pause);
    picker.dispose();
  });
}
