import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { EXTENSION, installPackages, ROOT } from "./repository.mjs";

/**
 * Writes the extension's script, the JSON schemas, and the panel's page under `media/`.
 * @param {string} folder
 * @param {{ minify: boolean }} options
 * @returns {Promise<string[]>} Every file that went in, relative to the extension's folder.
 */
export async function bundle(folder, { minify }) {
  installPackages();
  const { build } = await import("esbuild");
  rmSync(folder, { recursive: true, force: true });
  const common = /** @type {const} */ ({
    absWorkingDir: EXTENSION,
    bundle: true,
    metafile: true,
    minify,
    sourcemap: !minify,
  });
  const results = await Promise.all([
    build({
      ...common,
      entryPoints: ["src/extension.ts"],
      outdir: folder,
      platform: "node",
      target: "node20",
      external: ["vscode"],
    }),
    build({
      ...common,
      entryPoints: [
        { in: "src/webview/main.tsx", out: "panel" },
        { in: join(ROOT, "media/panel.css"), out: "panel" },
        { in: "src/webview/agents/main.tsx", out: "agent/panel" },
        { in: join(ROOT, "media/agent.css"), out: "agent/panel" },
      ],
      outdir: join(folder, "media"),
      target: ["chrome120", "firefox121", "safari17"],
      loader: { ".ttf": "file" },
      nodePaths: [join(EXTENSION, "node_modules")],
    }),
  ]);
  for (const file of ["panel.html", "activity.svg"]) cpSync(join(ROOT, "media", file), join(folder, "media", file));
  cpSync(join(EXTENSION, "schemas"), join(folder, "schemas"), { recursive: true });
  cpSync(join(EXTENSION, "src/generated/agent.schema.json"), join(folder, "schemas/agent.json"));
  return results.flatMap((result) => Object.keys(result.metafile.inputs));
}
