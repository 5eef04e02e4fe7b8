import { expect, test, vi } from "vitest";
import type * as vscode from "vscode";
import { currentConfiguration } from "../../src/editor/settings";

// The host reaches loopback directly, so no test with a real endpoint could see the proxy.
vi.mock("vscode", () => {
  const values: Record<string, object> = {
    "http.proxy": { globalValue: "http://127.0.0.1:1", workspaceValue: "http://127.0.0.1:2" },
    "http.noProxy": { workspaceValue: ["*"] },
  };
  return {
    workspace: { getConfiguration: (section: string) => ({ inspect: (key: string) => values[`${section}.${key}`] }) },
  };
});

test("the proxy is the user's, never the workspace's", () => {
  const extension = { packageJSON: { contributes: { configuration: { properties: {} } } } };
  expect(currentConfiguration(extension as vscode.Extension<unknown>).proxy).toEqual({
    url: "http://127.0.0.1:1",
    noProxy: [],
  });
});
