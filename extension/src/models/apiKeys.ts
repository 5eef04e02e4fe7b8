import * as vscode from "vscode";

/** One key for each endpoint origin, so that a key is never sent to another provider. */
export class ApiKeys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async get(origin: string): Promise<string | null> {
    return (await this.secrets.get(secretName(origin))) ?? null;
  }

  /** Asks for an origin's key and stores it. Returns false if the user backed out. */
  async prompt(origin: string): Promise<boolean> {
    const hasKey = (await this.get(origin)) !== null;
    const entry = await vscode.window.showInputBox({
      title: `API key for ${origin}`,
      prompt: `It is kept in VS Code's secret storage. Leave this empty to ${hasKey ? "remove the stored key" : "use no key"}.`,
      password: true,
      ignoreFocusOut: true,
    });
    if (entry === undefined) return false;
    const key = entry.trim();
    await (key ? this.secrets.store(secretName(origin), key) : this.secrets.delete(secretName(origin)));
    if (key || hasKey) void vscode.window.showInformationMessage(`API key ${key ? "saved" : "removed"} for ${origin}.`);
    return true;
  }
}

function secretName(origin: string): string {
  return `apiKey:${origin}`;
}
