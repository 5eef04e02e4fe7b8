// Prints the panel's figures. Times depend on the machine, so only the script's size is checked.

import { statSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Item } from "../../src/generated/protocol";
import type { ToPanel } from "../../src/panelProtocol";
import { bundle } from "../../tools/bundle.mjs";
import { answer, Panel, snapshotOf, tool, user } from "../kit/panel";
import { scratchFolder } from "../kit/scratch";

interface TraceEvent {
  tid: number;
  /** In microseconds. */
  tdur?: number;
  args?: { name?: string };
}

const PROSE = `## Step\n\nThe **parser** in \`src/a.rs:7\` drops a token, so:\n\n- keep it\n- test it\n\n\`\`\`rust\n${"let x = parse(&input)?;\n".repeat(8)}\`\`\`\n\n`;
const SECONDS = 10;

function longConversation(): Item[] {
  return Array.from({ length: 5000 }, (_, index) => {
    if (index % 10 === 0) return user(`${index}`, "Fix the next one.");
    return index % 2 ? answer(`${index}`, PROSE) : tool(`${index}`, { output: "compiling\n".repeat(100) });
  });
}

/** Runs in the page. Returns the time until the frame that shows the snapshot is done. */
async function open(json: string): Promise<number> {
  const start = performance.now();
  window.dispatchEvent(new MessageEvent("message", { data: JSON.parse(json) }));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}

/** Runs in the page. Each delta of four characters is a message of its own, though the extension would merge them. */
async function stream({ prose, seconds }: { prose: string; seconds: number }): Promise<object> {
  const longTasks: number[] = [];
  const keys: number[] = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
    type: "longtask",
  });
  document.addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => keys.push(performance.now() - timeStamp)),
  );
  const text = prose.repeat((seconds * 4000) / prose.length + 1);
  const start = performance.now();
  for (let sent = 0; sent < seconds * 1000; ) {
    await new Promise((resolve) => setTimeout(resolve));
    for (; sent < performance.now() - start; sent++) {
      const events = [{ type: "delta", id: "live", text: text.slice(sent * 4, sent * 4 + 4) }];
      window.postMessage({ type: "events", events });
    }
  }
  keys.sort((a, b) => a - b);
  return { tasksOver50Ms: longTasks, medianKeyToFrameMs: keys[keys.length >> 1], worstKeyToFrameMs: keys.at(-1) };
}

/** The CPU time of the page's longest task. Unlike the times above, it leaves out waiting for a busy machine. */
async function traced<T>(page: Page, work: () => Promise<T>): Promise<[result: T, longestTaskCpuMs: number]> {
  const browser = page.context().browser();
  await browser?.startTracing(page, { categories: ["toplevel"] });
  const result = await work();
  const events: TraceEvent[] = JSON.parse(String(await browser?.stopTracing())).traceEvents;
  const mainThreads = events.filter(({ args }) => args?.name === "CrRendererMain").map(({ tid }) => tid);
  const tasks = events.filter(({ tid }) => mainThreads.includes(tid));
  return [result, tasks.reduce((longest, { tdur = 0 }) => Math.max(longest, tdur), 0) / 1000];
}

test("5,000 items and 1,000 deltas a second, while typing", async () => {
  const { page } = await Panel.open();
  const items = [...longConversation(), answer("live", "", true)];
  const snapshot: ToPanel = { type: "snapshot", snapshot: snapshotOf("long", { items }) };
  const openMs = await page.evaluate(open, JSON.stringify(snapshot));
  const [[streaming], longestTaskCpuMs] = await traced(page, () =>
    Promise.all([
      page.evaluate(stream, { prose: PROSE, seconds: SECONDS }),
      page.getByLabel("Message", { exact: true }).pressSequentially("typing on ".repeat(SECONDS - 2), { delay: 100 }),
    ]),
  );

  const folder = scratchFolder();
  await bundle(folder, { minify: true });
  const scriptBytes = statSync(join(folder, "media/panel.js")).size;
  console.log({ openMs, ...streaming, longestTaskCpuMs, scriptBytes });
  expect(scriptBytes).toBeLessThan(300_000);
});
