import { cpSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { block, blocks } from "../support/manual.js";
import { project, ROOT } from "../support/project.js";
import { STACKS, shop, VALID_APP } from "../support/shop.js";

/** Only what the package ships, so that nothing can lean on this repository's own dependencies. */
function install(made, ...parts) {
  for (const part of ["package.json", ...parts])
    cpSync(join(ROOT, part), made.path(`node_modules/kombustion/${part}`), { recursive: true });
  return made.write({ "package.json": { type: "module" } });
}

test("the manual's examples compile against the shipped types, and a misspelt option does not", async () => {
  const examples = blocks("docs/library.md", "ts");
  expect(examples.length).toBeGreaterThan(2);
  const made = install(project(), "dist/types").write({
    "tsconfig.json": {
      compilerOptions: { strict: true, noEmit: true, module: "nodenext", target: "es2023", types: [] },
    },
    "globals.d.ts": "declare const process: { env: Record<string, string | undefined> };",
    "wrong.ts": 'import { open } from "kombustion";\nawait (await open()).apply({ target: ["app"] });\n',
    ...Object.fromEntries(examples.map((text, index) => [`example${index}.ts`, text])),
  });
  const { stdout } = await made.exec(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", "."]);
  expect(stdout.trim().split(/\n(?! )/)).toEqual([expect.stringMatching(/^wrong.ts\(2,.*'target'/s)]);
});

test("the manual's first example runs", async () => {
  const { aws, made } = await shop(STACKS, VALID_APP);
  made.write({ "kombustion.yaml": made.read("kombustion.yaml").replace("live:", "production:") });
  await made.succeed("apply network -e production --no-validate --yes");
  const [example] = blocks("docs/library.md", "ts");
  made.write({ "example.mjs": example.replace('"kombustion"', JSON.stringify(join(ROOT, "dist/index.js"))) });
  const { stdout, stderr } = await made.exec(process.execPath, ["example.mjs"]);
  expect([stdout, stderr]).toEqual([expect.stringMatching(/^app changes\njobs-\d+\n$/), ""]);
  expect(aws.executed).toContain("Shop-app-production");
});

test("the manual's program that answers questions deploys, and declines a removal", async () => {
  const { aws, made } = await shop(STACKS, VALID_APP);
  made.write({ "kombustion.yaml": made.read("kombustion.yaml").replace("live:", "staging:") });
  const { code } = transformSync(block("docs/library.md", "ts", "isHarmless"), { loader: "ts" });
  made.write({ "bot.mjs": code.replace('"kombustion"', JSON.stringify(join(ROOT, "dist/index.js"))) });
  expect(await made.exec(process.execPath, ["bot.mjs"])).toMatchObject({ code: 0, stderr: "" });
  made.write({ "app.yaml": made.read("app.yaml").replace(/ {2}Alerts:.*\n/, "") });
  expect((await made.exec(process.execPath, ["bot.mjs"])).stderr).toContain("Cancelled.");
  expect(aws.executed).toEqual(["Shop-network-staging", "Shop-app-staging"]);
});
