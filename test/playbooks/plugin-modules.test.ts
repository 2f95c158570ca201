import { describe, expect, test } from "vitest";
import { task, tree } from "../support/alternate-root.js";
import { fn, functionPlugin } from "../support/functions.js";
import { onHost, TRANSPORTS } from "../support/playbooks.js";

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

async function withPlugin(context, transport, grants = "commands") {
  const files = {
    "acme.ts": PLUGIN,
    "kombustion.yaml": `Plugins:\n  acme: {Name: ./acme.ts, Allow: [${grants}]}\n`,
    "root/keep": "",
  };
  const host = await onHost(context, transport, { files });
  await host.made.succeed("lock");
  return { ...host, path: host.made.path("root/marker") };
}

describe.for(TRANSPORTS)("over %s", (transport) => {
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

test("without the grant, a module cannot reach the host", async (context) => {
  const { path, plan } = await withPlugin(context, "local", "");
  expect(await plan(task("acme::marker", { path }))).toMatchObject({
    status: "failed",
    message: expect.stringContaining("commands"),
  });
});

test("a query never writes, and nothing does in a plan", async (context) => {
  const { made, path, plan, apply } = await withPlugin(context, "local");
  expect((await apply(task("acme::writesInQuery", { path }))).message).toContain("a query may not change the host");
  expect((await plan(task("acme::writesPassively", { path }))).message).toContain(
    "nothing may change the host in a plan",
  );
  expect(made.has("root/marker")).toBe(false);
});

test("only the legal next step is taken, and a module's fault fails its own task alone", async (context) => {
  const { path, run } = await withPlugin(context, "local");
  const and = { ignore_errors: true };
  const verdicts = [
    null,
    { need: "dance" },
    { need: "remove" },
    { need: "modify" },
    { need: "modify", fields: ["a"], diff: 1 },
  ];
  const tasks = [
    ...verdicts.map((verdict) => task("acme::answers", { verdict, and })),
    task("acme::throws", { and }),
    task("acme::spins", { and }),
    task("acme::marker", { path }),
  ];
  const { results } = await run("apply", tasks.join(""));
  const causes = ["no valid need", "no valid need", "no such method", "list of fields", "diff", "out of cheese", "5 s"];
  expect(results.map(({ message }) => message)).toEqual([
    ...causes.map((cause) => expect.stringContaining(cause)),
    undefined,
  ]);
  expect(results.at(-1).status).toBe("created");
});

test("its name and keys are checked before any host is touched", async (context) => {
  const { made, path, apply } = await withPlugin(context, "local");
  const { message } = await apply(
    task("file", { path }) + task("acme::markre", {}) + task("acme::marker", { path, cuont: 1 }),
  );
  expect(message).toMatch(/Did you mean acme::marker.*cuont/s);
  expect(made.has("root/marker")).toBe(false);
});
