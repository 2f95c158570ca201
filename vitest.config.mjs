import { defineConfig } from "vitest/config";

const SYSTEM_TESTS = "test/**/*.system.test.ts";

// `--mode system` runs the tests that need root or system packages, and only those.
export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "system" ? SYSTEM_TESTS : "test/**/*.test.ts"],
    exclude: mode === "system" ? [] : [SYSTEM_TESTS],
    globalSetup: "test/support/dead-end.ts",
    testTimeout: 60_000,
    hookTimeout: 90_000,
    maxWorkers: 2,
  },
}));
