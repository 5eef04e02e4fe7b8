import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundle } from "./bundle.mjs";
import { buildHost, stageHost, TARGET } from "./host.mjs";
import { thirdPartyNotices } from "./notices.mjs";
import { EXTENSION, output, ROOT } from "./repository.mjs";

const USAGE = `Builds this platform's VSIX into dist/.

  --debug      pack a debug host instead of a release one
  --host PATH  pack a host that is already built
  --out FILE   write the VSIX here`;

const { values } = parseArgs({
  options: { debug: { type: "boolean" }, host: { type: "string" }, out: { type: "string" }, help: { type: "boolean" } },
});
if (values.help) {
  console.log(USAGE);
  process.exit();
}

const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync(join(EXTENSION, "package.json"), "utf8"));
const host = values.host ? resolve(values.host) : buildHost(values.debug ? "dev" : "release");
const hostVersion = output(host, ["--version"]).trim();
if (hostVersion !== `harness-host ${manifest.version}`) {
  throw new Error(`${host} is "${hostVersion}", but the extension is ${manifest.version}. Build the host again.`);
}

// Packing a folder of its own keeps sources and stale builds out of the package.
const stage = mkdtempSync(join(tmpdir(), "coding-harness-package-"));
try {
  const inputs = await bundle(join(stage, "dist"), { minify: true });
  await stageHost(host, join(stage, "bin"));
  writeFileSync(join(stage, "ThirdPartyNotices.txt"), thirdPartyNotices(inputs));
  cpSync(join(ROOT, "LICENSE"), join(stage, "LICENSE.txt"));
  cpSync(join(EXTENSION, "README.md"), join(stage, "README.md"));
  if (existsSync(join(ROOT, "CHANGELOG.md"))) cpSync(join(ROOT, "CHANGELOG.md"), join(stage, "CHANGELOG.md"));
  writeFileSync(
    join(stage, "package.json"),
    JSON.stringify({ ...manifest, files: ["bin", "dist", "*.md", "*.txt"] }, null, 2),
  );

  const packagePath = resolve(values.out ?? join(ROOT, "dist", `${manifest.name}-${manifest.version}-${TARGET}.vsix`));
  mkdirSync(dirname(packagePath), { recursive: true });
  const { createVSIX } = await import("@vscode/vsce");
  await createVSIX({
    cwd: stage,
    packagePath,
    target: TARGET,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
} finally {
  rmSync(stage, { recursive: true, force: true });
}
