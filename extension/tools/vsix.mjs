import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundle } from "./bundle.mjs";
import { describeExecutable } from "./executable.mjs";
import { stageHost } from "./host.mjs";
import { thirdPartyNotices } from "./notices.mjs";
import { EXTENSION, inScratchFolder, output, ROOT } from "./repository.mjs";
import { THIS_TARGET } from "./targets.mjs";

const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync(join(EXTENSION, "package.json"), "utf8"));

/** @param {string} target */
export function vsixName(target) {
  return `${manifest.name}-${manifest.version}-${target}.vsix`;
}

/**
 * @param {{ host: string, target: string, triple: string }} built
 * @param {string} packagePath
 */
export async function writeVsix({ host, target, triple }, packagePath) {
  checkHost(host, target);
  // Packing a folder of its own keeps sources and stale builds out of the package.
  await inScratchFolder(async (stage) => {
    const inputs = await bundle(join(stage, "dist"), { minify: true });
    await stageHost(host, join(stage, "bin"), target);
    writeFileSync(join(stage, "ThirdPartyNotices.txt"), thirdPartyNotices(inputs, triple));
    cpSync(join(ROOT, "LICENSE"), join(stage, "LICENSE.txt"));
    cpSync(join(ROOT, "CHANGELOG.md"), join(stage, "CHANGELOG.md"));
    cpSync(join(EXTENSION, "README.md"), join(stage, "README.md"));
    const files = ["bin", "dist", "*.md", "*.txt"];
    writeFileSync(join(stage, "package.json"), JSON.stringify({ ...manifest, files }, null, 2));

    mkdirSync(dirname(packagePath), { recursive: true });
    const { createVSIX } = await import("@vscode/vsce");
    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  });
}

/**
 * @param {string} host
 * @param {string} target
 */
function checkHost(host, target) {
  const actual = describeExecutable(readFileSync(host)).target;
  if (actual !== target) throw new Error(`${host} is for ${actual}, but the package is for ${target}.`);
  if (target !== THIS_TARGET) return;
  const version = output(host, ["--version"]).trim();
  if (version !== `harness-host ${manifest.version}`) {
    throw new Error(`${host} is "${version}", but the extension is ${manifest.version}. Build the host again.`);
  }
}
