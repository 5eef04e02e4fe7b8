// The packaging and smoke scripts, run as a person runs them, around a debug host or the one that `HARNESS_HOST` names.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import Zip from "adm-zip";
import { beforeAll, expect, test } from "vitest";
import { checksumLine, sha256 } from "../../tools/checksums.mjs";
import { buildHost } from "../../tools/host.mjs";
import { EXTENSION } from "../../tools/repository.mjs";
import { hostFileName, TARGETS, THIS_TARGET } from "../../tools/targets.mjs";
import { vsixName } from "../../tools/vsix.mjs";
import { scratchFolder } from "../kit/scratch";

const HOST = `extension/bin/${hostFileName(THIS_TARGET)}`;
const MANIFEST = "extension/bin/hosts.json";
const FOREIGN = THIS_TARGET === "darwin-arm64" ? "linux-arm64" : "darwin-arm64";
let good: string;

function run(script: string, args: string[], env: NodeJS.ProcessEnv = {}): { status: number | null; said: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(EXTENSION, `tools/${script}.mjs`), ...args], {
    encoding: "utf8",
    env: { ...process.env, ...env },
  });
  return { status, said: stdout + stderr };
}

function succeeds(text: string): unknown {
  return { status: 0, said: expect.stringContaining(text) };
}

function fails(text: string): unknown {
  return { status: 1, said: expect.stringContaining(text) };
}

/** The headers of a program for `target`, and no code. */
function headers(target: string, isStatic = true): Buffer {
  const [bytes, isArm] = [Buffer.alloc(256), target.endsWith("arm64")];
  if (target.startsWith("linux")) {
    bytes.write("\x7fELF");
    bytes.writeUInt16LE(isArm ? 0xb7 : 0x3e, 18);
    bytes.writeUInt32LE(64, 32);
    bytes.writeUInt16LE(56, 54);
    bytes.writeUInt16LE(2, 56);
    bytes.writeUInt32LE(isStatic ? 1 : 3, 64 + 56);
  } else if (target.startsWith("darwin")) {
    bytes.writeUInt32LE(0xfeedfacf);
    bytes.writeUInt32LE(isArm ? 0x0100000c : 0x01000007, 4);
  } else {
    bytes.write("MZ");
    bytes.writeUInt32LE(128, 60);
    bytes.write("PE", 128);
    bytes.writeUInt16LE(isArm ? 0xaa64 : 0x8664, 132);
    bytes.write(isStatic ? "KERNEL32.dll" : "VCRUNTIME140.dll", 200);
  }
  return bytes;
}

function packHeaders(target: string, dist: string, bytes = headers(target)): ReturnType<typeof run> {
  const host = join(scratchFolder(), "host");
  writeFileSync(host, bytes);
  return run("package", ["--target", target, "--host", host, "--dist", dist]);
}

/** A changed copy of the good package, with a `SHA256SUMS` that lists it. */
function altered(change: (zip: Zip) => unknown, name = vsixName(THIS_TARGET)): string {
  const [zip, folder] = [new Zip(good), scratchFolder()];
  change(zip);
  zip.writeZip(join(folder, name));
  writeFileSync(join(folder, "SHA256SUMS"), `${checksumLine(join(folder, name))}\n`);
  return join(folder, name);
}

function edit(zip: Zip, entry: string, from: string | RegExp, to: string): void {
  zip.updateFile(entry, Buffer.from(zip.readAsText(entry).replace(from, to)));
}

/** Puts in another host, which `hosts.json` vouches for. */
function swapHost(zip: Zip, bytes: Buffer): void {
  zip.updateFile(HOST, bytes);
  edit(zip, MANIFEST, /"sha256": "\w+",\s+"size": \d+/, `"sha256": "${sha256(bytes)}", "size": ${bytes.length}`);
}

beforeAll(() => {
  const dist = mkdtempSync(join(tmpdir(), "coding-harness-test-"));
  const host = resolve(process.env.HARNESS_HOST ?? buildHost("dev"));
  expect(run("package", ["--host", host, "--dist", dist])).toEqual(succeeds(vsixName(THIS_TARGET)));
  good = join(dist, vsixName(THIS_TARGET));
  return () => rmSync(dist, { recursive: true });
}, 1_200_000);

test("this machine's package passes, and credits what it links", () => {
  expect(run("smoke", ["--local", good])).toEqual(succeeds("its host answers"));
  const notices = new Zip(good).readAsText("extension/ThirdPartyNotices.txt");
  for (const name of ["\npreact ", "\ntokio ", "\nThe Rust standard library"]) expect(notices).toContain(name);
});

test.each<[string, (zip: Zip) => unknown]>([
  ["should not hold extension/src/extension.ts", (zip) => zip.addFile("extension/src/extension.ts", Buffer.from("x"))],
  ["should not hold extension/bin/second-host", (zip) => zip.addFile("extension/bin/second-host", headers(FOREIGN))],
  ["lacks extension/ThirdPartyNotices.txt", (zip) => zip.deleteFile("extension/ThirdPartyNotices.txt")],
  [`lacks ${HOST}`, (zip) => zip.deleteFile(HOST)],
  ["relative link, to docs/undo.md", (zip) => edit(zip, "extension/readme.md", /$/, "[Undo](docs/undo.md)")],
  ["names no platform", (zip) => edit(zip, "extension.vsixmanifest", /TargetPlatform="[^"]+"/, "")],
  ["exactly one host", (zip) => edit(zip, MANIFEST, THIS_TARGET, FOREIGN)],
  ["when the host was built", (zip) => edit(zip, MANIFEST, "builtAt", "other")],
  ["have the checksum", (zip) => edit(zip, MANIFEST, /"sha256": "\w+"/, `"sha256": "${"0".repeat(64)}"`)],
  ["size in hosts.json", (zip) => edit(zip, MANIFEST, '"size": ', '"size": 1')],
  [`its host is for ${FOREIGN}`, (zip) => swapHost(zip, headers(FOREIGN))],
  ["its host is for no known platform", (zip) => swapHost(zip, Buffer.from("#!/bin/sh\n"))],
  ["handshake failed", (zip) => edit(zip, MANIFEST, '"protocol": ', '"protocol": 9')],
  ["but its host is", (zip) => edit(zip, "extension/package.json", /"version": "[^"]+/, "$&999")],
])("a wrong package fails: %s", (reason, change) => {
  expect(run("smoke", ["--local", altered(change)])).toEqual(fails(reason));
});

test("the build time is the host's own, or SOURCE_DATE_EPOCH", () => {
  const folder = scratchFolder();
  const [host, vsix] = [join(folder, "host"), join(folder, "out.vsix")];
  writeFileSync(host, headers(FOREIGN));
  utimesSync(host, 1_700_000_000, 1_700_000_000);
  const pack = (epoch: string): ReturnType<typeof run> =>
    run("package", ["--target", FOREIGN, "--host", host, "--out", vsix], { SOURCE_DATE_EPOCH: epoch });
  const builtAt = (epoch: string): string => {
    expect(pack(epoch).status).toBe(0);
    return JSON.parse(new Zip(vsix).readAsText(MANIFEST)).hosts[0].builtAt;
  };
  expect(builtAt("")).toBe("2023-11-14T22:13:20.000Z");
  expect(builtAt("1600000000")).toBe("2020-09-13T12:26:40.000Z");
  expect(pack("yesterday")).toEqual(fails("whole seconds"));
});

test("a package fails under another platform's name, and when it is not the listed one", () => {
  expect(run("smoke", [altered(() => {}, vsixName(FOREIGN))])).toEqual(fails("which its name does not say"));
  const vsix = altered(() => {});
  const list = join(vsix, "../SHA256SUMS");
  writeFileSync(list, `${"0".repeat(64)}  ${vsixName(THIS_TARGET)}\n`);
  expect(run("smoke", ["--local", vsix, good])).toEqual(fails("Its checksum is not in SHA256SUMS"));
  rmSync(list);
  expect(run("smoke", ["--local", vsix])).toEqual(fails("no SHA256SUMS"));
});

test("each other platform gets its own package and notices, and one list covers them", () => {
  const [dist, targets] = [scratchFolder(), Object.keys(TARGETS).filter((target) => target !== THIS_TARGET)];
  const packages = targets.map((target) => join(dist, vsixName(target)));
  for (const target of targets) {
    expect(packHeaders(target, dist)).toEqual(succeeds(vsixName(target)));
    const notices = new Zip(join(dist, vsixName(target))).readAsText("extension/ThirdPartyNotices.txt");
    const credited = ["\nmusl (", "\nsecurity-framework ", "\nwindows-sys "].map((name) => notices.includes(name));
    expect(credited).toEqual(["linux", "darwin", "win32"].map((system) => target.startsWith(system)));
  }
  expect(readFileSync(join(dist, "SHA256SUMS"), "utf8").trimEnd().split("\n")).toEqual(packages.map(checksumLine));
  expect(run("smoke", ["--no-handshake", ...packages])).toEqual(succeeds("Its host was not run"));
  expect(run("smoke", packages)).toEqual(fails("Pass --runner or --no-handshake"));
});

test.each([
  ["linux", "the system's C library"],
  ["win32", "VCRUNTIME140.dll"],
])("a %s host that needs %s fails", (system, needs) => {
  const [dist, target] = [scratchFolder(), `${system}-${process.arch === "x64" ? "arm64" : "x64"}`];
  packHeaders(target, dist, headers(target, false));
  expect(run("smoke", ["--no-handshake", join(dist, vsixName(target))])).toEqual(fails(`it needs ${needs}`));
});

test("what cannot be packaged is refused with the reason, and leaves nothing", () => {
  const dist = scratchFolder();
  expect(packHeaders(FOREIGN, dist, headers("win32-x64"))).toEqual(fails("is for win32-x64, but the package is for"));
  expect(run("package", ["--target", "linux", "--dist", dist])).toEqual(fails("The targets are linux-x64, "));
  expect(run("package", ["--all", "--host", "x", "--dist", dist])).toEqual(fails("cannot be combined"));
  if (process.platform !== "darwin") {
    expect(run("package", ["--target", "darwin-x64", "--dist", dist], { SDKROOT: "" })).toEqual(fails("Apple's SDK"));
  }
  expect(readdirSync(dist)).toEqual([]);
});
