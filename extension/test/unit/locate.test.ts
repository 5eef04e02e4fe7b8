import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { locateHost } from "../../src/host/locate";
import { THIS_TARGET } from "../../tools/targets.mjs";
import { scratchFolder } from "../kit/scratch";

function manifest(target: string): string {
  const sha256 = createHash("sha256").update("program").digest("hex");
  return JSON.stringify({ hosts: [{ target, file: "host", sha256 }] });
}

test("the setting comes before the bundled host, and that before PATH", async () => {
  const bin = scratchFolder({ "hosts.json": manifest(THIS_TARGET), host: "program", mine: "" });
  expect(await locateHost(join(bin, "mine"), bin)).toBe(join(bin, "mine"));
  expect(await locateHost("", bin)).toBe(join(bin, "host"));
  expect(await locateHost("", join(bin, "absent"))).toBe("harness-host");
});

test.runIf(process.platform !== "win32")("a bundled host gets back its exec bit", async () => {
  const host = await locateHost("", scratchFolder({ "hosts.json": manifest(THIS_TARGET), host: "program" }));
  expect(statSync(host).mode & 0o100).toBe(0o100);
});

test.each<[string, Record<string, string>]>([
  ["a changed binary", { "hosts.json": manifest(THIS_TARGET), host: "pr0gram" }],
  ["no binary", { "hosts.json": manifest(THIS_TARGET) }],
  ["no manifest", { host: "program" }],
  ["a cut manifest", { "hosts.json": manifest(THIS_TARGET).slice(0, 20), host: "program" }],
  ["a manifest of another shape", { "hosts.json": "{}", host: "program" }],
])("a package with %s is refused", async (_, files) => {
  await expect(locateHost("", scratchFolder(files))).rejects.toThrow(/damaged.*Reinstall/);
});

test("a package for another platform names both", async () => {
  const bin = scratchFolder({ "hosts.json": manifest("plan9-mips"), host: "program" });
  await expect(locateHost("", bin)).rejects.toThrow(`is for plan9-mips, but the workspace is on ${THIS_TARGET}`);
});

test("a wrong setting is reported, not passed over", async () => {
  const bin = scratchFolder({ "hosts.json": manifest(THIS_TARGET), host: "program" });
  await expect(locateHost(join(bin, "typo"), bin)).rejects.toThrow("does not exist");
  await expect(locateHost("package.json", bin)).rejects.toThrow("not an absolute path");
});
