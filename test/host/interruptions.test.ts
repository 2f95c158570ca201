import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { answerAsRegistry } from "../support/fake-registry.js";
import { markerOf, pluginArchive, THING } from "../support/plugins.js";
import { BIN, project } from "../support/project.js";
import { serve } from "../support/registry.js";

// Kills the process at its nth change to the disk, half way through if that is a write.
const KILLER = `const fs = require("node:fs");
let left = Number(process.env.KILL_AT);
for (const name of ["writeFileSync", "renameSync", "rmSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (--left > 0) return real(...args);
    if (name === "writeFileSync") real(args[0], args[1].slice(0, args[1].length / 2));
    process.kill(process.pid, "SIGKILL");
  };
}`;

async function withRegistry(archives = { acme: pluginArchive() }) {
  const { url } = await serve(answerAsRegistry(archives));
  return (files) => project({ "../home/.npmrc": `registry=${url}`, "stack.yaml": THING, ...files });
}

test("eight installs at once into one cache all succeed", async () => {
  const names = ["acme", "b", "c", "d"];
  const create = await withRegistry(
    Object.fromEntries(names.map((name) => [name, pluginArchive({ name, prefix: name })])),
  );
  const made = create();
  await made.succeed(["add", ...names]);
  const env = { KOMBUSTION_CACHE_DIR: made.path("common") };
  const results = await Promise.all(Array.from({ length: 8 }, () => made.spawn("install", { env })));
  expect(results.map(({ code }) => code)).toEqual(Array(8).fill(0));
  expect(readdirSync(made.path("common"))).toHaveLength(4);
  expect((await made.succeed("cache verify", { env })).stdout).toBe("4 archives checked, 0 damaged.\n");
});

test.each(["add acme", "remove other"])(
  "after a kill at any point of %s, the files are whole and it can be run again",
  async (command) => {
    const create = await withRegistry();
    const before = {
      "kombustion.yaml": "# Ours\nPlugins:\n  other: {Name: ./other.js}\n",
      "kombustion.lock": "lockfileVersion: 1\nplugins:\n  other: {name: ./other.js}\n",
    };
    const start = () => create({ ...before, "other.js": 'export default { prefix: "Other" };', "killer.cjs": KILLER });
    const finished = start();
    await finished.succeed(command);
    let kills = 0;
    for (; ; kills++) {
      const made = start();
      const { signal } = await made.run(command, {
        env: { NODE_OPTIONS: "--require ./killer.cjs", KILL_AT: String(kills + 1) },
      });
      if (signal === null) break;
      for (const file of Object.keys(before)) expect([before[file], finished.read(file)]).toContain(made.read(file));
      await made.succeed(command);
      for (const file of Object.keys(before)) expect(made.read(file)).toBe(finished.read(file));
    }
    expect(kills).toBeGreaterThanOrEqual(4);
  },
);

test("when the disk fills, neither the manifest nor the lock changes, and the next run works", async () => {
  // A limit on file size stands in for a full disk. The lock fits under it, and the manifest does not.
  const manifest = `# ${"long ".repeat(500)}\nName: Shop\n`;
  const made = (await withRegistry())({ "kombustion.yaml": manifest });
  const { code, stderr } = await made.exec("bash", ["-c", `ulimit -f 1; "${process.execPath}" "${BIN}" add acme`]);
  expect({ code, stderr }).toMatchObject({ code: 1, stderr: expect.stringContaining("Cannot write kombustion.yaml") });
  expect([made.read("kombustion.yaml"), readdirSync(made.directory).sort()]).toEqual([
    manifest,
    ["kombustion.yaml", "stack.yaml"],
  ]);
  await made.succeed("add acme");
  expect(parse(made.read("kombustion.yaml")).Plugins).toEqual({ acme: { Name: "acme", Version: "^1.0.0" } });
});

test("a package's scripts never run, and its dependencies are never fetched", async () => {
  const scripts = Object.fromEntries(
    ["preinstall", "install", "postinstall", "prepare"].map((name) => [name, "touch $HOME/ran"]),
  );
  const made = (await withRegistry({ acme: pluginArchive({ fields: { scripts, dependencies: { absent: "1" } } }) }))();
  for (const command of ["add acme", "install", "vendor"]) await made.succeed(command);
  expect(markerOf(await made.generate("stack.yaml"))).toBe("1.0.0");
  expect([made.has("../home/ran"), made.has("node_modules")]).toEqual([false, false]);
});
