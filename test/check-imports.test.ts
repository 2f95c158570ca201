import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "./support/project.js";

async function check(files) {
  const made = project({ "src/index.ts": "", "plugins/README.md": "", ...files });
  const { code, stdout, stderr } = await made.exec(process.execPath, [join(ROOT, "scripts/check-imports.mjs")]);
  return { code, lines: (stdout + stderr).trim().split("\n") };
}

test.each([
  ["src/documents/a.ts", 'import type { A } from "../host/a.js";', "may not import ../host/a.js"],
  ["src/host/a.ts", 'await import("../cli/a.js");', "may not import ../cli/a.js"],
  ["src/project/a.ts", 'import "../engine/a.js";', "may not import ../engine/a.js"],
  ["src/authoring/a.ts", 'import "../engine/a.js";', "may not import ../engine/a.js"],
  ["src/engine/a.ts", 'import "@aws-sdk/client-s3";', "may not import @aws-sdk/client-s3"],
  ["src/plugin-api/a.ts", 'import "yaml";', "may not import yaml"],
  ["plugins/p/src/index.ts", 'import { a } from "../../../src/host/a.js";', "may not import ../../../src/host/a.js"],
  ["src/utils/a.ts", "", "is in no layer"],
  ["src/documents/a.ts", "process.exit(1);", "prints or exits"],
  ["src/engine/plan.ts", "const home: unknown = process.env.HOME;", "uses process.env"],
  ["src/cli/commands/a.ts", "process.env.HOME;", "uses process.env"],
  ["src/host/a.ts", "globalThis.process.cwd();", "uses process.cwd"],
  ["src/host/a.ts", 'process.chdir("a");', "uses process.chdir"],
  ["src/host/a.ts", "const { env } = process;", "uses process.env"],
  ["src/host/a.ts", 'import { cwd } from "node:process";', "uses process.cwd"],
])("%s is refused for %j", async (file, text, fault) => {
  expect(await check({ [file]: text })).toEqual({ code: 1, lines: [expect.stringContaining(`${file} ${fault}`)] });
});

test("each group of files in a cycle is shown once, by its shortest loop", async () => {
  const files = {
    "src/host/a.ts": 'import "./b.js";',
    "src/host/b.ts": 'import type { C } from "./c.js";',
    "src/host/c.ts": 'import "./a.js";\nawait import("./b.js");\nimport "../documents/self.js";',
    "src/documents/self.ts": 'export * from "./self.js";',
  };
  expect(await check(files)).toEqual({
    code: 1,
    lines: [
      "Import cycle: src/documents/self.ts -> src/documents/self.ts",
      "Import cycle: src/host/b.ts -> src/host/c.ts -> src/host/b.ts",
    ],
  });
});

test("entry points may read the process, and any file may mention it", async () => {
  const entries = ["src/cli/main.ts", "src/engine/open.ts", "src/authoring/testing.ts"];
  const files = {
    ...Object.fromEntries(entries.map((file) => [file, 'import "kombustion";\nopen(process.env, process.cwd());'])),
    "src/engine/a.ts": 'import "../project/a.js";\n// Not process.cwd().\nconst name = "process.env.NODE_ENV";',
  };
  expect(await check(files)).toEqual({ code: 0, lines: ["Import rules hold in 5 files."] });
});
