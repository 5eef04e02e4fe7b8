import { join } from "node:path";
import { expect } from "vitest";
import { accessibilityFindings, RESULTS } from "./chromium";
import type { Workbench } from "./workbench";

export const THEMES = ["Light Modern", "Dark High Contrast", "Light High Contrast", "Dark Modern"];

export async function resizeSideBar({ page }: Workbench, width: number): Promise<void> {
  const box = await page.locator(".part.sidebar").boundingBox();
  if (!box) throw new Error("The side bar is closed.");
  await page.mouse.move(box.x + box.width, 20 + box.y);
  await page.mouse.down();
  await page.mouse.move(box.x + width, 20 + box.y, { steps: 4 });
  await page.mouse.up();
}

/** Draws the side bar in each theme, wide and then at 300 px, and checks it with the theme's real colours. */
export async function survey(code: Workbench, state: string): Promise<void> {
  for (const theme of THEMES) {
    await code.setTheme(theme);
    for (const [width, suffix] of [
      [960, " wide"],
      [300, ""],
    ] as const) {
      await resizeSideBar(code, width);
      await code.page.locator(".part.sidebar").screenshot({ path: join(RESULTS, `${state} ${theme}${suffix}.png`) });
    }
    expect.soft(await accessibilityFindings(code.panel.locator("body")), `${state}, ${theme}`).toEqual([]);
  }
}
