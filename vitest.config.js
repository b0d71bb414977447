import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Cluster tests often wait for a lease or a controller, so it takes four to keep two cores busy.
    maxWorkers: 4,
    isolate: false,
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
