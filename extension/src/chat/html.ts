import { randomBytes } from "node:crypto";

/** Fills in `panel.html`. The policy lets the page load its own three files, show attached images and contact nothing. */
export function renderPage(template: string, assetsUrl: string, cspSource: string): string {
  const nonce = randomBytes(16).toString("hex");
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${cspSource}`,
    `font-src ${cspSource}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const values: Record<string, string> = { policy, nonce, assets: assetsUrl };
  return template.replace(/%(policy|nonce|assets)%/g, (_, name: string) => values[name] ?? "");
}
