import { chmodSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { unpack } from "../../src/host/packages/unpack.js";
import { pluginSource, THING } from "../support/plugins.js";
import { project } from "../support/project.js";

const FIELDS = {
  name: "@acme/thing",
  version: "1.2.3",
  repository: { type: "git", url: "https://example.com/thing.git" },
  publishConfig: { access: "public" },
};
const SOURCE = pluginSource(
  "Thing: { parse: ({ name }) => ({ Metadata: { [name]: shout(name) } }) }",
  "Acme",
  'import shout from "shout";',
);
const library = (folder) => ({
  [`${folder}/shout/package.json`]: { name: "shout", main: "main.js" },
  [`${folder}/shout/main.js`]: 'module.exports = (text) => text + "!";\n',
});

test("the same source gives the same bytes, wherever and however it is checked out", async () => {
  const first = project({
    "package.json": FIELDS,
    "src/index.ts": SOURCE,
    "README.md": "a\nb\n",
    ...library("node_modules"),
  });
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const second = project({
    "tsconfig.json": { compilerOptions: { alwaysStrict: true, useDefineForClassFields: false } },
    "a/b/package.json": windows(JSON.stringify(FIELDS, null, "\t")),
    "a/b/src/index.ts": windows(SOURCE),
    "a/b/README.md": windows("a\nb\n"),
    "a/b/notes.txt": "not packed",
    ...library("node_modules"),
  });
  chmodSync(second.path("a/b/README.md"), 0o755);
  utimesSync(second.path("a/b/src/index.ts"), 1, 1);
  expect((await first.succeed("plugin pack")).stdout).toBe("acme-thing-1.2.3.tgz\n");
  await second.succeed("plugin pack a/b --out out/p.tgz", { env: { TZ: "Asia/Tokyo", LANG: "tr_TR.UTF-8" } });
  expect(second.bytes("out/p.tgz").equals(first.bytes("acme-thing-1.2.3.tgz"))).toBe(true);
  const user = project({ "p.tgz": second.bytes("out/p.tgz"), "stack.yaml": THING });
  expect((await user.generate("stack.yaml --load-plugin p.tgz")).Metadata).toEqual({ It: "It!" });
});

test("the archive keeps what npm publishes by, and drops scripts and dependencies", async () => {
  const fields = { ...FIELDS, scripts: { postinstall: "x" }, dependencies: { shout: "1" } };
  const made = project({
    "package.json": fields,
    "src/index.ts": SOURCE,
    LICENSE: "MIT",
    ".env": "x",
    ...library("node_modules"),
  });
  await made.succeed("plugin pack --out p.tgz");
  const files = unpack(made.bytes("p.tgz"), "p.tgz");
  expect([...files.keys()]).toEqual(["package.json", "dist/plugin.js", "dist/plugin.js.map", "LICENSE"]);
  expect(JSON.parse(files.get("package.json").bytes)).toEqual({
    ...FIELDS,
    type: "module",
    kombustion: { apiVersion: 1, bundle: "dist/plugin.js" },
  });
  expect(Buffer.concat([...files.values()].map(({ bytes }) => bytes)).toString()).not.toContain(made.base);
});

test.each([
  [
    "a Node built-in",
    { "src/index.ts": '\nimport { readFileSync } from "fs";\nreadFileSync("x");' },
    /imports fs.*\n.*src\/index.ts:2:/,
  ],
  [
    "a built-in in a library",
    { "node_modules/shout/main.js": 'require("node:os");' },
    /imports node:os.*\n.*shout\/main.js:1:/,
  ],
  ["a library that is not installed", { "src/index.ts": 'import "absent";' }, /Run npm install/],
  ["code that cannot load", { "src/index.ts": 'throw new Error("Broken");' }, /Broken/],
  ["no version", { "package.json": { name: "a" } }, /needs a SemVer version/],
])("%s is refused", async (_title, files, cause) => {
  const made = project({ "package.json": FIELDS, "src/index.ts": SOURCE, ...library("node_modules"), ...files });
  expect(await made.fail("plugin pack --out p.tgz")).toMatch(cause);
  expect(made.has("p.tgz")).toBe(false);
});

test("--out does not overwrite a file that is no archive", async () => {
  const made = project({ "package.json": FIELDS, "src/index.ts": SOURCE, ...library("node_modules") });
  expect(await made.fail("plugin pack --out src/index.ts")).toContain("not overwritten");
  expect(made.read("src/index.ts")).toBe(SOURCE);
});
