import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { call, ScriptedModel, say } from "../kit/model";
import { scratchFolder } from "../kit/scratch";
import { Workbench } from "../kit/workbench";

/** A `hostPath` that notes the id of each host that this test's window starts. */
function watchedHost(): { settings: Record<string, string>; started(): number[] } {
  const folder = scratchFolder({
    host: `#!/bin/sh\necho $$ >> "$0.ids"\nexec '${inject("host")}' "$@"\n`,
    "host.ids": "",
  });
  chmodSync(join(folder, "host"), 0o755);
  return {
    settings: { "codingHarness.hostPath": join(folder, "host") },
    started: () => readFileSync(join(folder, "host.ids"), "utf8").split("\n").filter(Boolean).map(Number),
  };
}

test("a hidden card calls for attention, and a killed host comes back with the conversation", async () => {
  const model = await ScriptedModel.start();
  const workspace = scratchFolder();
  const host = watchedHost();
  const code = await Workbench.open({ workspace, model, settings: host.settings });
  await code.openPanel();
  model.script([say("Creating it."), call("create_file", { path: "new.txt", content: "new\n" })]);
  await code.ask("Create a file");
  await code.button("Apply").waitFor();

  await code.command("View: Show Explorer");
  await code.page.locator('.activitybar .badge[aria-label*="Waiting for your approval"]').waitFor();
  await code.toast("waiting for your approval to create a file").getByRole("button", { name: "Review" }).click();
  await code.button("Apply").waitFor();

  expect(host.started()).toHaveLength(1);
  for (const id of host.started()) process.kill(id, "SIGKILL");
  expect(await code.taskEnd(1)).toContain("Interrupted");
  expect(await code.button("Apply").count()).toBe(0);
  expect(existsSync(join(workspace, "new.txt"))).toBe(false);

  model.script([say("Still here.")]);
  await code.ask("Are you there?");
  expect(await code.taskEnd(2)).toContain("Done");
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("Create a file");
  expect(host.started()).toHaveLength(2);
});

test("no host starts until the workspace is trusted", async () => {
  const host = watchedHost();
  const model = await ScriptedModel.start();
  const code = await Workbench.open({ workspace: scratchFolder(), model, settings: host.settings, untrusted: true });
  await code.openPanel();
  await code.button("Manage Workspace Trust").click();
  const trust = code.page
    .locator(".workspace-trust-editor")
    .getByRole("button", { name: /^Trust\b/ })
    .first();
  await trust.waitFor();
  expect(host.started()).toEqual([]);
  await trust.click();
  await expect.poll(host.started).not.toEqual([]);
});

test("a damaged package is refused with what to do", async () => {
  const afterInstall = (extensions: string): void => {
    const installed = readdirSync(extensions).find((name) => name.startsWith("coding-harness.")) ?? "";
    appendFileSync(join(extensions, installed, "bin", "harness-host"), "\0");
  };
  const code = await Workbench.open({ workspace: scratchFolder(), model: await ScriptedModel.start(), afterInstall });
  await code.openPanel();
  expect(await code.panel.getByRole("alert").innerText()).toMatch(/does not match its checksum.*Reinstall/);
  await code.button("Show Log").click();
  await code.page.locator(".output-view .view-line", { hasText: "damaged" }).waitFor();
});
