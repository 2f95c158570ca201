import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { pluginSource, QUEUE } from "./support/plugins.js";
import { Project, ROOT } from "./support/project.js";

// Installing needs a registry, which tests may not reach: .ci/run does that, with scripts/check-install.sh.
// Here the package's published files are copied into place, and its dependencies linked.
const made = new Project({
  "plugin.ts": pluginSource(QUEUE),
  "good.yaml":
    "Description: {{ .A }}\nResources:\n  Jobs: {Type: Acme::Queue, Properties: {Retries: 7}}\nMetadata: {Id: 012}",
  "bad.yaml": "Resources:\n  Jobs: {Type: Acme::Queue, Properties: {Retries: many}}",
});
const node = (...args) => made.exec(process.execPath, args);

beforeAll(() => {
  const { files, dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const file of [...files, "package.json"]) {
    cpSync(join(ROOT, file), made.path(`node_modules/kombustion/${file}`), { recursive: true });
  }
  for (const name of Object.keys(dependencies)) {
    mkdirSync(join(made.path("node_modules"), name, ".."), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(made.path("node_modules"), name));
  }
});
afterAll(() => made.remove());

test("the library generates, reports and lets the process end", async () => {
  made.write({
    "use.mjs": `import { generate, KombustionError } from "kombustion";
const options = { loadPlugins: ["plugin.ts"], parameters: { A: "given" }, format: "json" };
const [good, bad] = await Promise.all(["good.yaml", "bad.yaml"].map((file) => generate(file, options).catch((error) => error)));
console.log(JSON.stringify({ ...good, isOurs: bad instanceof KombustionError, errors: bad.diagnostics }));`,
  });
  const { stdout, stderr } = await node("use.mjs");
  expect(stderr).toBe("");
  const { text, diagnostics, isOurs, errors } = JSON.parse(stdout);
  expect(JSON.parse(text)).toMatchObject({
    Description: "given",
    Resources: { JobsDead: { Type: "AWS::SQS::Queue" } },
  });
  expect(diagnostics).toMatchObject([{ severity: "warning", code: "leading-zero", file: "good.yaml", line: 4 }]);
  expect({ isOurs, errors }).toMatchObject({ isOurs: true, errors: [{ code: "property", line: 2, column: 51 }] });
});

test.each(["kombustion", "kombustion/testing", "kombustion/plugin-api"])(
  "%s has exactly its promised exports, to import and to require",
  async (name) => {
    const snapshot = readFileSync(join(ROOT, "test/public-api.txt"), "utf8");
    const names = Array.from(snapshot.matchAll(new RegExp(`^export ${name} (.+)`, "gm")), ([, exported]) => exported);
    const script = `import("${name}").then((imported) =>
    console.log(JSON.stringify([imported, require("${name}")].map((all) => Object.keys(all).filter((key) => /^(?!default|__|module)/.test(key)).sort()))))`;
    expect(JSON.parse((await node("-e", script)).stdout)).toEqual([names, names]);
  },
);

test("the published types infer a parser's properties from its schema", async () => {
  made.write({
    "typed.mts": readFileSync(join(ROOT, "test/fixtures/typed-plugin.mts")),
    "tsconfig.json": {
      files: ["typed.mts"],
      compilerOptions: { strict: true, module: "nodenext", noEmit: true, types: [] },
    },
  });
  expect(await node(join(ROOT, "node_modules/typescript/bin/tsc"))).toMatchObject({ stdout: "", code: 0 });
});

test("the library refuses an option that it does not know", async () => {
  const { stdout } = await node(
    "-e",
    'require("kombustion").generate("good.yaml", { enviroment: "a" }).catch(console.log)',
  );
  expect(stdout).toContain("TypeError: options.enviroment is not a known key. Did you mean environment?");
});

test("a new plugin type-checks, and its test passes under vitest through kombustion/testing", async () => {
  symlinkSync(join(ROOT, "node_modules/vitest"), made.path("node_modules/vitest"));
  expect((await node("node_modules/kombustion/dist/kombustion.js", "plugin", "new", "queues")).code).toBe(0);
  const inPlugin = (...args) => made.exec(process.execPath, args, { cwd: made.path("queues"), env: { NO_COLOR: "1" } });
  expect(await inPlugin(join(ROOT, "node_modules/typescript/bin/tsc"))).toMatchObject({ stdout: "", code: 0 });
  expect((await inPlugin(join(ROOT, "node_modules/vitest/vitest.mjs"), "run")).stdout).toContain("Tests  2 passed (2)");
});

test("the import rules catch a folder that reaches down, and a plugin that reaches in", async () => {
  made.write({
    "tree/src/documents/a.ts": 'import type { A } from "../host/a.js";\nprocess.exit(1);',
    "tree/src/host/a.ts": 'import { a } from "../documents/a.js";\nawait import("../cli/a.js");',
    "tree/plugins/p/src/index.ts": 'import { a } from "../../../src/host/a.js";',
  });
  const { code, stdout } = await node(join(ROOT, "scripts/check-imports.mjs"), "tree");
  expect({ code, faults: stdout.trim().split("\n").length }).toEqual({ code: 1, faults: 4 });
});
