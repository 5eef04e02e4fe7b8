import { join } from "node:path";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { inject, onTestFinished, vi } from "vitest";
import { openPage, WAIT_MS } from "./chromium";
import { installExtension, startCodeServer } from "./codeServer";
import type { ScriptedModel } from "./model";
import { scratchFolder } from "./scratch";

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.enableExperiments": false,
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
};

export interface WorkbenchOptions {
  /** A folder, or a `.code-workspace` file. */
  workspace: string;
  /** The endpoint is always the test's own, even where the test expects no request. */
  model: ScriptedModel;
  /** User settings. Those of the extension need their prefix. */
  settings?: Record<string, unknown>;
  /** Loads the extension from this folder, as F5 does, instead of installing the VSIX. */
  developmentPath?: string;
  untrusted?: boolean;
  /** Sees the folder of installed extensions before VS Code starts. */
  afterInstall?(extensions: string): void;
  deviceScaleFactor?: number;
}

/** A window of real VS Code with the extension in it, driven as a user would. It closes when the test ends. */
export class Workbench {
  readonly panel: FrameLocator;
  private readonly quickInput: Locator;
  private readonly activityIcon: Locator;

  private constructor(readonly page: Page) {
    this.panel = page
      .frameLocator('iframe.webview.ready[src*="extensionId=coding-harness."]')
      .frameLocator("#active-frame");
    this.quickInput = page.locator(".quick-input-widget");
    this.activityIcon = page.locator('.activitybar a[aria-label^="Coding Harness"]');
  }

  static async open(options: WorkbenchOptions): Promise<Workbench> {
    const { workspace, model, developmentPath } = options;
    const endpoint = { "codingHarness.baseUrl": model.baseUrl, "codingHarness.model": "scripted" };
    const all = Object.entries({ ...QUIET_SETTINGS, ...endpoint, ...options.settings });
    // This is a remote window, which reads machine settings from a file of their own.
    const isMachine = ([key]: [string, unknown]): boolean =>
      key.startsWith("codingHarness.") && key !== "codingHarness.model";
    const home = scratchFolder({
      "data/User/settings.json": JSON.stringify(Object.fromEntries(all.filter((entry) => !isMachine(entry)))),
      "data/Machine/settings.json": JSON.stringify(Object.fromEntries(all.filter(isMachine))),
    });
    if (!developmentPath) await installExtension(home, inject("vsix"));
    options.afterInstall?.(join(home, "extensions"));

    const server = startCodeServer(home, options.untrusted ?? false);
    onTestFinished(server.stop);
    const url = new URL(await server.url);
    url.searchParams.set(workspace.endsWith(".code-workspace") ? "workspace" : "folder", workspace);
    if (developmentPath) {
      const payload = [["extensionDevelopmentPath", `vscode-remote://${url.host}${developmentPath}`]];
      url.searchParams.set("payload", JSON.stringify(payload));
    }
    const workbench = new Workbench(await openPage(1280, 800, options.deviceScaleFactor));
    await workbench.page.goto(url.href);
    await workbench.activityIcon.waitFor();
    return workbench;
  }

  /** Runs a command by its full title in the palette. */
  async command(title: string): Promise<void> {
    await this.quickOpen(title, `>${title}`);
  }

  async openFile(name: string): Promise<void> {
    await this.quickOpen(name, name);
    await this.page.locator(`.editor-instance .monaco-editor.focused[data-uri$="${name}"]`).waitFor();
  }

  /** Chooses a row of the open quick pick. */
  async pick(label: string): Promise<void> {
    await this.quickInput.locator("input.input").fill(label);
    await this.row(label).click();
  }

  /** Waits for the quick input whose title holds `title`. */
  async quickInputTitled(title: string): Promise<Locator> {
    await this.quickInput.locator(".quick-input-title", { hasText: title }).waitFor();
    return this.quickInput;
  }

  async enter(title: string, text: string): Promise<void> {
    const input = (await this.quickInputTitled(title)).locator("input.input");
    await input.fill(text);
    await input.press("Enter");
  }

  /** Answers a file dialog, which rewrites its field until it has listed its first folder. */
  async choosePath(title: string, path: string): Promise<void> {
    await (await this.quickInputTitled(title)).locator(".monaco-list-row").first().waitFor();
    const input = this.quickInput.locator("input.input");
    await vi.waitFor(
      async () => {
        await input.fill(path);
        await input.press("Enter");
        await this.quickInput.waitFor({ state: "hidden", timeout: 3000 });
      },
      { timeout: WAIT_MS },
    );
  }

  toast(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  button(name: string): Locator {
    return this.panel.getByRole("button", { name, exact: true });
  }

  async openPanel(): Promise<void> {
    await this.command("Coding Harness: Open Agent Panel");
    await this.panel.getByLabel("Message", { exact: true }).waitFor();
  }

  /** Moves the chat from the side bar to a tab. Only a reload rids the window of the side bar's page. */
  async moveChatToTab(): Promise<void> {
    await this.command("Coding Harness: Open Chat in Editor");
    await this.page
      .locator("iframe.webview.ready")
      .nth(1)
      .contentFrame()
      .frameLocator("#active-frame")
      .locator("textarea:focus")
      .waitFor();
    await this.command("View: Close Primary Side Bar");
    await this.reload();
  }

  async ask(text: string): Promise<void> {
    await this.panel.getByLabel("Message", { exact: true }).fill(text);
    await this.button("Send").click();
  }

  /** Waits until `count` tasks have ended, and returns the summary of the last. */
  async taskEnd(count: number): Promise<string> {
    return this.panel
      .locator(".task-end")
      .nth(count - 1)
      .innerText();
  }

  async reload(): Promise<void> {
    // The command saves the window's state first, which reloading the page may not.
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.activityIcon.waitFor();
  }

  async setTheme(name: string): Promise<void> {
    await this.command("Preferences: Color Theme");
    await this.quickInput.locator('input[placeholder*="Color Theme"]').waitFor();
    await this.pick(name);
    await this.panel.locator(`body[data-vscode-theme-name="${name}"]`).waitFor();
  }

  /** The exact row, since the first match is often another. */
  private row(label: string): Locator {
    return this.quickInput.locator(".quick-input-list .label-name").getByText(label, { exact: true }).first();
  }

  /** While a window loads, the palette may lack a command or lose the focus to a view, so it is opened again. */
  private async quickOpen(label: string, query: string): Promise<void> {
    const timeout = 5000;
    const find = async (): Promise<void> => {
      await this.page.locator(".part.statusbar").focus();
      await this.page.keyboard.press("F1");
      await this.quickInput.locator("input.input").fill(query, { timeout });
      await this.row(label)
        .click({ timeout })
        .catch((error) => {
          // A click that was made and is only slow must not run its command twice.
          if (!String(error).includes("performing click action")) throw error;
        });
    };
    await vi.waitFor(find, { timeout: WAIT_MS });
  }
}
