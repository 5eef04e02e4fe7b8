import { join } from "node:path";
import { expect, test } from "vitest";
import { manageAgents } from "../kit/agentEditor";
import { accessibilityFindings, RESULTS } from "../kit/chromium";
import { ScriptedModel } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { THEMES } from "../kit/survey";
import { Workbench } from "../kit/workbench";

const AGENT = `kind: Harness
name: reviewer
displayName: Reviewer
description: Reads a change and says what is wrong with it.
instructions:
  agent: |
    Name the file and line of each finding.
tools: [read, search, skill:release] # It changes nothing.
mode:
  initial: plan
`;

test("the agent editor", async () => {
  const workspace = scratchFolder({
    ".harness/agents/reviewer.yaml": AGENT,
    ".harness/skills/release/SKILL.md": "---\nname: release\ndescription: Cuts a release.\n---\nTag it.\n",
  });
  const code = await Workbench.open({ workspace, model: await ScriptedModel.start() });
  const form = await manageAgents(code, "Reviewer");
  const draw = async (name: string, width: number): Promise<void> => {
    await code.page.setViewportSize({ width, height: 1000 });
    expect.soft(await accessibilityFindings(form.locator("body")), name).toEqual([]);
    await code.page.screenshot({ path: join(RESULTS, `agent ${name}.png`) });
  };
  await form.getByRole("region", { name: "Budget" }).waitFor();
  for (const theme of THEMES) {
    await code.setTheme(theme);
    await draw(theme, 650);
    await draw(`${theme} wide`, 1400);
  }
  await form.getByLabel("Rounds at most").fill("99");
  await form.getByRole("alert").waitFor();
  await draw("wrong", 1400);
});
