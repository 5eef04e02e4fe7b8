import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium, type Locator, type Page } from "playwright-core";
import { onTestFinished } from "vitest";
import { EXTENSION } from "../../tools/repository.mjs";

export const RESULTS = join(EXTENSION, "test-results");
export const WAIT_MS = Number(process.env.TEST_WAIT_MS ?? 120_000);

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!found)
    throw new Error("These tests need Chromium. Put it on PATH, or set CHROMIUM to a Chromium or Chrome program.");
  return found;
}

/** A page that can reach only loopback. A failed test leaves its picture in `test-results/`. */
export async function openPage(width: number, height: number, deviceScaleFactor = 1): Promise<Page> {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const page = await browser.newPage({ viewport: { width, height }, deviceScaleFactor });
  page.setDefaultTimeout(WAIT_MS);
  onTestFinished(async ({ task }) => {
    try {
      const path = join(RESULTS, `${task.name.replace(/\W+/g, "-")}.png`);
      if (task.result?.state === "fail") await page.screenshot({ path });
    } finally {
      await browser.close();
    }
  });
  return page;
}

/** What axe finds serious or critical in the document that holds `body`. */
export async function accessibilityFindings(body: Locator, ignoredRules: string[] = []): Promise<string[]> {
  const frame = await (await body.elementHandle())?.ownerFrame();
  if (!frame) throw new Error("The page has no body.");
  await frame.evaluate(axe.source);
  const rules = Object.fromEntries(ignoredRules.map((rule) => [rule, { enabled: false }]));
  const { violations } = await frame.evaluate<axe.AxeResults>(`axe.run(${JSON.stringify({ rules })})`);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 80)} ${node.any[0]?.message ?? ""}`));
}
