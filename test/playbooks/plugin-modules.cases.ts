import { describe, expect, test } from "vitest";
import { task, tree } from "../support/alternate-root.js";
import { fn, functionPlugin } from "../support/functions.js";
import { onHost } from "../support/playbooks.js";

const PLUGIN = functionPlugin(`
functions: { ${fn("double", "run: (n) => n * 2")} },
modules: {
  marker: {
    properties: "Struct[{path => String, Optional[count] => Integer}]",
    *query({ path, count = 0 }) {
      if (!(yield* ask.stat(path))) return { need: "create" };
      const before = yield* ask.read(path);
      const after = String(count + 1);
      return before === after ? { need: "nothing", result: { fields: ["none"] } } : { need: "modify", fields: ["count"], diff: { before, after } };
    },
    *create({ path, count = 0 }) { yield* ask.write(path, String(count + 1)); },
    *modify({ path, count }, fields) { yield* ask.write(path, String(count + 1)); return { result: { fields } }; },
  },
  appends: {
    query: () => ({ need: "execute" }),
    *execute({ path }) { for (const n of [1, 2, 3]) yield* ask.run(["sh", "-c", 'printf $1 >>"$0"', path, String(n)]); },
  },
  writesInQuery: { *query({ path }) { yield* ask.write(path, ""); return { need: "nothing" }; } },
  writesPassively: { query: () => ({ need: "passive" }), *passive({ path }) { yield* ask.write(path, ""); } },
  answers: { query: ({ verdict }) => verdict, modify() {} },
  throws: { query() { throw new Error("out of cheese"); } },
  spins: { query() { for (;;); } },
}`);

export async function withPlugin(context, transport, { grants = "commands", env = {} } = {}) {
  const files = {
    "acme.ts": PLUGIN,
    "kombustion.yaml": `Plugins:\n  acme: {Name: ./acme.ts, Allow: [${grants}]}\n`,
    "root/keep": "",
  };
  const host = await onHost(context, transport, { files, env: () => env });
  await host.made.succeed("lock");
  return { ...host, path: host.made.path("root/marker") };
}

export function pluginModuleCases(transport) {
  describe(`over ${transport}`, () => {
    test("a plugin's module converges, with typed keys and the plugin's functions", async (context) => {
      const { made, path, converge, run } = await withPlugin(context, transport);
      const snapshot = () => tree(made.path("root"));
      expect(await converge(task("acme::marker", { path }), { snapshot })).toMatchObject({ status: "created" });
      const changed = await converge(task("acme::marker", { path, count: "{{ acme::double 2 }}" }), { snapshot });
      expect([changed.fields, made.read("root/marker")]).toEqual([["count"], "5"]);
      expect(changed.diff).toMatch(/-1\n.*\+5/s);
      const saving = task("acme::marker", { path, count: 7, save: "r" }) + task("echo", { msg: "{{ r.fields.[0] }}" });
      expect((await run("apply", saving + saving + task("acme::appends", { path }))).echoed).toEqual(["count", "none"]);
      // Each ask is done once, although the module is run again for every round.
      expect(made.read("root/marker")).toBe("8123");
    });
  });
}
