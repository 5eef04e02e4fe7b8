import * as vscode from "vscode";
import { messageOf } from "../format";
import type { ModelInfo } from "../generated/protocol";

export type ModelChoice = { kind: "model"; id: string } | { kind: "provider" } | { kind: "key" };

type Row = vscode.QuickPickItem & { choice?: ModelChoice };

const OTHER_STEPS: Row[] = [
  { label: "$(plug) Change provider…", choice: { kind: "provider" } },
  { label: "$(key) Set API key…", choice: { kind: "key" } },
  { label: "Models", kind: vscode.QuickPickItemKind.Separator },
];

function modelRow({ id, contextWindow, supportsTools }: ModelInfo, current: string | undefined): Row {
  const facts = [
    id === current && "current",
    contextWindow && `${contextWindow.toLocaleString("en", { notation: "compact" })} context`,
    supportsTools === false && "no tool support",
  ];
  return { label: id, description: facts.filter(Boolean).join(" · "), choice: { kind: "model", id } };
}

/** Offers the endpoint's models as they arrive. Any id can be typed, since not every endpoint lists them all. */
export function pickModel(
  origin: string,
  current: string | undefined,
  listing: Promise<ModelInfo[]>,
): Promise<ModelChoice | undefined> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = `Model at ${origin}`;
  picker.placeholder = "Choose a model, or type its id";
  picker.ignoreFocusOut = true;
  picker.busy = true;

  let listed: Row[] = [];
  const refresh = (): void => {
    const id = picker.value.trim();
    const isNew = id && !listed.some((row) => row.label === id);
    const typed: Row[] = isNew ? [{ label: id, description: "Use this id", choice: { kind: "model", id } }] : [];
    // The fixed rows lead, so that they do not move under the pointer when the list arrives.
    picker.items = id ? [...listed, ...typed] : [...OTHER_STEPS, ...listed];
  };
  void listing
    .then(
      (models) => models.map((model) => modelRow(model, current)),
      (error): Row[] => [{ label: "$(warning) No list of models. Type the model's id.", detail: messageOf(error) }],
    )
    .then((rows) => {
      listed = rows;
      picker.busy = false;
      refresh();
    });

  return new Promise<ModelChoice | undefined>((resolve) => {
    picker.onDidChangeValue(refresh);
    picker.onDidAccept(() => {
      const choice = picker.selectedItems[0]?.choice;
      if (choice) resolve(choice);
    });
    picker.onDidHide(() => resolve(undefined));
    refresh();
    picker.show();
  }).finally(() => picker.dispose());
}
