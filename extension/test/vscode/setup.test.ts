import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";
import { WORKFLOW_FILES } from "../kit/workflow";

test("an error's button leads to a model, and each endpoint gets only its own key", async () => {
  const [first, second] = [await ScriptedModel.start(), await ScriptedModel.start()];
  first.listed = ["large", "small"];
  const code = await Workbench.open({
    workspace: scratchFolder(),
    model: first,
    settings: { "codingHarness.model": undefined },
  });
  await code.command("Coding Harness: Set API Key");
  await code.enter("API key for", "dummy-first");
  await code.toast("API key saved").waitFor();

  await code.command("Coding Harness: Run Task");
  await code.enter("Run Task", "Hello");
  await code.panel.getByRole("alert").getByRole("button", { name: "Choose Model" }).click();
  await (await code.quickInputTitled("Model at")).getByText("small", { exact: true }).click();
  await code.button("small").waitFor();
  first.script([say("From the first.")]);
  await code.ask("Hello again");
  await code.taskEnd(2);
  expect(first.requests).toMatchObject([{ model: "small", authorization: "Bearer dummy-first" }]);

  await code.button("small").click();
  await (await code.quickInputTitled("Model at")).getByText("Change provider").click();
  await code.quickInputTitled("Provider");
  await code.pick("Custom URL");
  await code.enter("Custom URL", second.baseUrl);
  await code.enter(`API key for ${new URL(second.baseUrl).origin}`, "");
  await (await code.quickInputTitled("Model at")).getByText("No list of models").waitFor();
  await code.pick("unlisted");
  await code.button("unlisted").waitFor();
  second.script([say("From the second.")]);
  await code.ask("And you?");
  await code.taskEnd(3);
  expect(second.requests).toMatchObject([{ model: "unlisted", authorization: undefined }]);
});

test("a setting that the window has not registered is not saved, and the dialog says to reload", async () => {
  const afterInstall = (extensions: string): void => {
    const installed = readdirSync(extensions).find((name) => name.startsWith("coding-harness.")) ?? "";
    const path = join(extensions, installed, "package.json");
    const manifest = JSON.parse(readFileSync(path, "utf8"));
    delete manifest.contributes.configuration.properties["codingHarness.skills.disabled"];
    writeFileSync(path, JSON.stringify(manifest));
  };
  const workspace = scratchFolder(WORKFLOW_FILES);
  const code = await Workbench.open({ workspace, model: await ScriptedModel.start(), afterInstall });
  await code.command("Coding Harness: Settings");
  const skill = code.panel.getByRole("checkbox", { name: "paint" });
  await skill.click();
  expect(await code.panel.getByRole("alert").innerText()).toMatch(/no setting was changed.*Developer: Reload Window/);
  expect(await skill.isChecked()).toBe(true);
  const belowTheFold = (alert: Element): number => alert.getBoundingClientRect().bottom - innerHeight;
  await expect.poll(() => code.panel.getByRole("alert").evaluate(belowTheFold)).toBeLessThan(0);
});
