import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Cluster tests mostly wait for the control plane, so they overlap even on two cores.
    maxWorkers: 3,
    isolate: false,
    // Fewer collections of short-lived objects.
    execArgv: ["--max-semi-space-size=64"],
    runner: "test/support/runner.ts",
    testTimeout: 90_000,
    hookTimeout: 120_000,
    setupFiles: ["test/support/setup.ts"],
    expect: { poll: { timeout: 30_000 } },
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["**/*.cluster.test.ts"] },
      },
      {
        extends: true,
        test: {
          name: "cluster",
          include: ["test/**/*.cluster.test.ts"],
          globalSetup: ["test/support/global-setup.ts"],
        },
      },
    ],
  },
});
