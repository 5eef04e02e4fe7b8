// A server's form, as a list of its fields. Nothing is sent until the user has seen every answer and picked Send.

import * as vscode from "vscode";
import { plainText } from "../format";
import type { AskMcpForm, JsonValue, McpField, McpFormAnswer } from "../generated/protocol";

const YES_OR_NO = [
  { value: true, label: "Yes" },
  { value: false, label: "No" },
];

export async function fillForm({ server, message, fields }: AskMcpForm): Promise<McpFormAnswer> {
  // A dialog shows the whole message, and a quick input alone would catch what is being typed elsewhere.
  const choice = await vscode.window.showInformationMessage(
    `The MCP server ${plainText(server)} asks:`,
    { modal: true, detail: message },
    fields.length > 0 ? "Answer" : "Accept",
    "Decline",
  );
  if (choice === "Accept") return { action: "accept", content: {} };
  if (choice !== "Answer") return { action: choice ? "decline" : "cancel" };

  const title = `Answer the MCP server ${server}`;
  const answers = new Map(fields.map((field) => [field, field.default]));
  for (;;) {
    const missing = fields.filter((field) => field.required && answers.get(field) === null);
    const rows = fields.map((field) => ({
      label: field.title,
      description: shown(field, answers.get(field) ?? null),
      detail: field.description,
      field,
    }));
    const send = missing.length === 0 ? [{ label: "$(send) Send", field: undefined }] : [];
    const placeHolder = missing.length > 0 ? "Fill in the required fields" : "Send the answers, or pick one to change";
    const row = await vscode.window.showQuickPick([...send, ...rows], { title, placeHolder, ignoreFocusOut: true });
    if (!row) return { action: "cancel" };
    if (!row.field) break;
    const answer = await ask(row.field, answers.get(row.field) ?? null, `${server}: ${row.field.title}`);
    if (answer !== undefined) answers.set(row.field, answer ?? row.field.default);
  }
  const given = [...answers].filter(([, value]) => value !== null).map(([{ name }, value]) => [name, value]);
  return { action: "accept", content: Object.fromEntries(given) };
}

function optionsOf({ kind, options }: McpField): { value: JsonValue; label: string }[] {
  return kind === "boolean" ? YES_OR_NO : options;
}

function shown(field: McpField, answer: JsonValue): string {
  if (answer === null) return field.required ? "required" : "";
  const values: unknown[] = Array.isArray(answer) ? answer : [answer];
  return values.map((value) => optionsOf(field).find((option) => option.value === value)?.label ?? value).join(", ");
}

/** Null for an answer that was cleared, and undefined when the user backs out. */
async function ask(field: McpField, current: JsonValue, title: string): Promise<JsonValue | undefined> {
  const { kind, description } = field;
  const shared = { title, ignoreFocusOut: true };
  if (kind === "many") {
    const rows = field.options.map((row) => ({
      ...row,
      picked: Array.isArray(current) && current.includes(row.value),
    }));
    const picked = await vscode.window.showQuickPick(rows, { ...shared, placeHolder: description, canPickMany: true });
    return picked?.map(({ value }) => value);
  }
  if (kind === "one" || kind === "boolean")
    return (await vscode.window.showQuickPick(optionsOf(field), { ...shared, placeHolder: description }))?.value;
  const text = await vscode.window.showInputBox({
    ...shared,
    prompt: plainText(description),
    value: String(current ?? ""),
    validateInput(text) {
      if (kind === "integer" && !Number.isSafeInteger(Number(text))) return "Enter a whole number.";
      return kind === "number" && !Number.isFinite(Number(text)) ? "Enter a number." : undefined;
    },
  });
  if (text === undefined) return undefined;
  if (!text.trim()) return null;
  return kind === "text" ? text : Number(text);
}
