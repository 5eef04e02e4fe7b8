// The platforms that have a package, under the names that VS Code gives them.

/** @type {Record<string, { triple: string, crossTriple?: string }>} Microsoft's linker runs only on Windows. */
export const TARGETS = {
  "linux-x64": { triple: "x86_64-unknown-linux-musl" },
  "linux-arm64": { triple: "aarch64-unknown-linux-musl" },
  "darwin-x64": { triple: "x86_64-apple-darwin" },
  "darwin-arm64": { triple: "aarch64-apple-darwin" },
  "win32-x64": { triple: "x86_64-pc-windows-msvc", crossTriple: "x86_64-pc-windows-gnullvm" },
  "win32-arm64": { triple: "aarch64-pc-windows-msvc", crossTriple: "aarch64-pc-windows-gnullvm" },
};

export const THIS_TARGET = `${process.platform}-${process.arch}`;

/** @param {string} target */
export function hostFileName(target) {
  return target.startsWith("win32-") ? "harness-host.exe" : "harness-host";
}
