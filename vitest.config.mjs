import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { defineConfig } from "vitest/config";

const mocksModule = (file) => readFileSync(file, "utf8").includes("vi.mock(");

// `--mode system` runs the tests that need root or system packages, and only those.
export default defineConfig(({ mode }) => {
  const files = globSync("test/**/*.test.ts").filter(
    (file) => file.endsWith(".system.test.ts") === (mode === "system"),
  );
  const group = (name, isolate, include) => ({
    test: { name, isolate, include, testTimeout: 60_000, hookTimeout: 90_000 },
  });
  return {
    test: {
      globalSetup: "test/support/dead-end.ts",
      maxWorkers: 2,
      projects: [
        // A worker loads the build once for all of these files.
        group(
          "shared",
          false,
          files.filter((file) => !mocksModule(file)),
        ),
        group("mocking", true, files.filter(mocksModule)),
      ],
    },
  };
});
