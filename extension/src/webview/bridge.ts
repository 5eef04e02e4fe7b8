import type { FromPanel } from "../panelProtocol";

/** What outlives a reload of the page. Everything else comes back from the host. */
interface SavedState {
  draft: string;
}

declare function acquireVsCodeApi(): {
  postMessage(message: FromPanel): void;
  getState(): SavedState | undefined;
  setState(state: SavedState): void;
};

export const vscode = acquireVsCodeApi();

export function post(message: FromPanel): void {
  vscode.postMessage(message);
}
