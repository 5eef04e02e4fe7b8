import { expect, test, vi } from "vitest";
import type * as vscode from "vscode";
import { currentConfiguration, writeSettings } from "../../src/editor/settings";

const written = vi.hoisted((): string[] => []);

// The host reaches loopback directly, so no test with a real endpoint could see the proxy.
vi.mock("vscode", () => {
  const values: Record<string, object> = {
    "http.proxy": { globalValue: "http://127.0.0.1:1", workspaceValue: "http://127.0.0.1:2" },
    "http.noProxy": { workspaceValue: ["*"] },
    "codingHarness.model": { defaultValue: "" },
    "codingHarness.locked": { defaultValue: null },
  };
  const update = async (key: string): Promise<void> => {
    if (key === "locked") throw new Error("The file is read-only.");
    written.push(key);
  };
  return {
    ConfigurationTarget: {},
    workspace: {
      getConfiguration: (section: string) => ({ inspect: (key: string) => values[`${section}.${key}`], update }),
    },
  };
});

test("the proxy is the user's, never the workspace's", () => {
  const extension = { packageJSON: { contributes: { configuration: { properties: {} } } } };
  expect(currentConfiguration(extension as vscode.Extension<unknown>, true).proxy).toEqual({
    url: "http://127.0.0.1:1",
    noProxy: [],
  });
});

test("a failed write says which settings were already changed", async () => {
  await expect(writeSettings({ model: "a", unknown: 1 })).rejects.toThrow(
    /unknown is not registered.*no setting was changed/,
  );
  await expect(writeSettings({ locked: 1, model: "a" })).rejects.toThrow(
    "No setting was changed. The file is read-only.",
  );
  expect(written).toEqual([]);
  await expect(writeSettings({ model: "a", locked: 1 })).rejects.toThrow("Already changed: codingHarness.model.");
  expect(written).toEqual(["model"]);
});
