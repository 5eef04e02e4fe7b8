// How this machine builds the host for a target.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { output } from "./repository.mjs";
import { TARGETS, THIS_TARGET } from "./targets.mjs";

/**
 * @typedef {object} Toolchain
 * @property {string} triple
 * @property {string[]} command Cargo's first arguments.
 * @property {Record<string, string>} env
 * @property {string[]} missing What must be installed first.
 */

/** @returns {Toolchain} Rust as it is installed. On Linux it links the machine's own C library. */
export function defaultToolchain() {
  return { triple: output("rustc", ["--print", "host-tuple"]).trim(), command: ["build"], env: {}, missing: [] };
}

/**
 * The platform's own tools where it has them, and Zig elsewhere.
 * @param {string} target
 * @returns {Toolchain}
 */
export function toolchainFor(target) {
  const { triple, crossTriple = triple } = /** @type {NonNullable<(typeof TARGETS)[string]>} */ (TARGETS[target]);
  // Xcode and Visual Studio build for both architectures, but musl-gcc for its own alone.
  const isNative = process.platform === "linux" ? target === THIS_TARGET : target.startsWith(`${process.platform}-`);
  if (!isNative) return crossToolchain(crossTriple);
  const native = nativeToolchain(triple);
  if (native.missing.length === 0 || process.platform !== "linux") return native;
  const cross = crossToolchain(crossTriple);
  return cross.missing.length === 0 ? cross : native;
}

/**
 * @param {string} triple
 * @returns {Toolchain}
 */
function nativeToolchain(triple) {
  const missing = [];
  if (!hasLibrary(triple)) missing.push(`Rust's library for it (rustup target add ${triple})`);
  if (!triple.endsWith("-musl")) return { triple, command: ["build", "--target", triple], env: {}, missing };
  if (!runs("musl-gcc", "--version")) missing.push("musl-gcc (the package musl-tools)");
  return { triple, command: ["build", "--target", triple], env: { TARGET_CC: "musl-gcc" }, missing };
}

/**
 * @param {string} triple
 * @returns {Toolchain}
 */
function crossToolchain(triple) {
  /** @type {Toolchain} */
  const toolchain = { triple, command: ["zigbuild", "--target", triple], env: {}, missing: [] };
  const { command, env, missing } = toolchain;
  if (!runs("cargo-zigbuild", "--version")) missing.push("cargo-zigbuild (pip install cargo-zigbuild)");
  if (!runs("zig", "version") && !runs("python3", "-m", "ziglang", "version"))
    missing.push("Zig (pip install ziglang)");
  if (triple.endsWith("-darwin") && !process.env.SDKROOT) missing.push("Apple's SDK (set SDKROOT, or build on a Mac)");
  if (hasLibrary(triple)) return toolchain;

  if (!existsSync(join(rustLibraries(), "src"))) missing.push(`Rust's library for it (rustup target add ${triple})`);
  // The library is compiled from its source, and Zig supplies the C runtime that would have come with it.
  command.push("-Zbuild-std");
  env.RUSTC_BOOTSTRAP = "1";
  if (triple.endsWith("-musl")) env.RUSTFLAGS = "-C link-self-contained=no";
  return toolchain;
}

function rustLibraries() {
  return join(output("rustc", ["--print", "sysroot"]).trim(), "lib", "rustlib");
}

/** @param {string} triple */
function hasLibrary(triple) {
  return existsSync(join(rustLibraries(), triple, "lib"));
}

/**
 * @param {string} program
 * @param {...string} args
 */
function runs(program, ...args) {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}
