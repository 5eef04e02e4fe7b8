import type { FrameLocator } from "playwright-core";
import type { Workbench } from "./workbench";

/** Opens a row of Manage Agents, and returns the form's page. The chat must not be open, as both are webviews. */
export async function manageAgents(code: Workbench, row: string): Promise<FrameLocator> {
  await code.command("Coding Harness: Manage Agents");
  await (await code.quickInputTitled("Manage Agents")).getByRole("option", { name: row }).click();
  return code.panel;
}
