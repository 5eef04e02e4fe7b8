import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

/** Limits are generous because tests wait on conditions: they only matter on a loaded machine or a failure. */
function project(name: string, globalSetup: string[]): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      include: [`test/${name}/**/*.test.ts`],
      globalSetup,
      testTimeout: 600_000,
      hookTimeout: 300_000,
      expect: { poll: { timeout: 60_000 } },
    },
  };
}

export default defineConfig({
  test: {
    fileParallelism: false,
    projects: [
      project("unit", []),
      project("panel", []),
      project("package", []),
      project("benchmark", []),
      project("vscode", ["test/kit/buildProduct.ts"]),
      project("screenshots", ["test/kit/buildProduct.ts"]),
    ],
  },
});
