import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.js";

const PLUGIN = `import { ask } from "kombustion/plugin-api";
export default { prefix: "Acme", modules: {
  unit: {
    properties: { type: "object", required: ["unit"], properties: { unit: { type: "string" }, limit: { type: "integer", default: 5 } } },
    *query({ unit }) {
      const [{ rc }, file] = yield* ask.all([ask.run(["is-active", unit]), ask.stat("/etc/" + unit)]);
      return rc === 0 && file ? { need: "nothing", result: { owner: file.owner } } : { need: "modify", fields: ["state"], diff: "start" };
    },
    *modify({ unit, limit }) {
      yield* ask.write("/etc/" + unit, "limit=" + limit, { mode: 0o640 });
      const { rc, out, err } = yield* ask.run(["start", "/etc/" + unit, String(limit)], { input: "y" });
      if (rc !== 0) throw new Error("cannot start: " + err);
      return { message: "started", result: { out } };
    },
  },
  sly: { *query({ act }) { try { yield* act === "write" ? ask.write("/a", "") : ask.read("/a"); } catch {} return { need: "nothing" }; } },
  careless: { *query() { try { yield* ask.read("/a"); } catch {} return { need: "create" }; }, *create() { yield* ask.write("/a", ""); } },
  login: {
    properties: "Struct[{token => Sensitive[String]}]",
    query: () => ({ need: "execute" }),
    *execute({ token }) { yield* ask.run(["login", yield* ask.lookup("server")], { input: token.unwrap() }); return { changed: false }; },
  },
} };`;

const UNIT = `- name: starts it
  properties: {unit: web}
  query:
    - run: [is-active, web]
      answer: {rc: 3}
    - stat: /etc/web
  need: modify
  fields: [state]
  diff: start
  apply:
    - {write: /etc/web, content: limit=5, mode: 0o640}
    - {run: [start, /etc/web, 5], input: y, answer: done}
  message: started
  changed: true
  result: {out: done}
  again:
    - run: [is-active, web]
    - {stat: /etc/web, answer: {}}
`;

async function runCases(text, module = "unit") {
  const made = project({ "src/index.js": PLUGIN, [`examples/${module}.cases.yaml`]: text });
  const { code, stdout, stderr } = await made.run("plugin test");
  expect(stderr).not.toContain("[internal]");
  return { code, said: stdout + stderr };
}

test("cases pass: a change and its second run, no change, and failures", async () => {
  const more = `- properties: {unit: web}
  query: [{run: [is-active, web]}, {stat: /etc/web, answer: {owner: www}}]
  need: nothing
  result: {owner: www}
- properties: {unit: web}
  query: [{run: [is-active, web]}, {stat: /etc/web}]
  apply: [{write: /etc/web, content: limit=5, mode: 0o640, error: No space left}]
  error: "Cannot write /etc/web: No space left"
- {properties: {}, error: unit}
- {module: sly, properties: {act: read}, query: [{read: /a}], need: nothing}
- {module: careless, query: [{read: /a, error: Permission denied}], apply: [{write: /a, content: ""}], error: would be lost}
- module: acme::login
  properties: {token: abc}
  sensitive: [token]
  data: {server: a.example}
  need: execute
  apply: [{run: [login, a.example], input: abc}]
  changed: false
`;
  const { code, said } = await runCases(`\ufeff${UNIT}${more}`.replaceAll("\n", "\r\n"));
  expect([code, said], said).toEqual([
    0,
    expect.stringMatching(/^passed +examples\/unit.cases.yaml: starts it\n.*case 2\n.*7 passed/s),
  ]);
});

test.each([
  [
    "another ask",
    "[is-active, web]",
    "[is-enabled, web]",
    /^- +- is-enabled\n\+ +- is-active.*Ask 1 of query differs.*cases.yaml:4:/ms,
  ],
  ["another mode", "0o640", "0o600", /^- +mode: 0o600\n\+ +mode: 0o640/m],
  ["other input", "input: y, ", "", /Ask 2 of apply differs/],
  ["an ask that is not listed", "    - stat: /etc/web\n", "", /^\+- stat: \/etc\/web.*query does not list/ms],
  ["an unused ask", "  need:", "    - read: /b\n  need:", /^-- read: \/b.*never makes ask 3 of query.*cases.yaml:7:/ms],
  ["another need", "need: modify", "need: create", /^-need: create\n\+need: modify/m],
  ["other fields", "[state]", "[mode]", /verdict differs.*cases.yaml:8:/s],
  ["another diff", "diff: start", "diff: stop", /^-diff: stop/m],
  ["another result", "{out: done}", "{out: gone}", /^- +out: gone\n\+ +out: done/m],
  ["a second change", ", answer: {}", "", /second run would change the host again/],
  ["a failure", "answer: done", "answer: {rc: 1, err: busy}", /cannot start: busy/],
  ["no failure", / {2}again.*/s, "  error: busy", /The task succeeds/],
  ["another failure", /answer: done.*/s, "answer: {rc: 1}}\n  error: busy", /fails with another error/],
  ["a misspelt key", "answer: {rc", "anwser: {rc", /Did you mean answer/],
  ["no kind of ask", "- stat:", "- stats:", /must have stat, read, write or run/],
  ["no expectation", "  need: modify\n", "", /expects nothing/],
  ["an unknown module", "  need:", "  module: unti\n  need:", /Did you mean acme::unit/],
  ["no list", /.*/s, "need: nothing", /must be a list of cases/],
])("a case fails on %s", async (_, from, to, message) => {
  expect(await runCases(UNIT.replace(from, to))).toEqual({ code: 1, said: expect.stringMatching(message) });
});

test.each([
  ["- {properties: {act: write}, need: nothing}", "The query writes /a"],
  ["- {properties: {act: read}, need: nothing}", "query does not list"],
  ["- {properties: {act: read}, error: does not list}", "query does not list"],
  [
    "- {properties: {act: read}, query: [{read: /a}], need: nothing, apply: [{run: [a]}]}",
    "never makes ask 1 of apply",
  ],
])("a module cannot hide a difference by catching it: %s", async (text, message) => {
  expect(await runCases(text, "sly")).toEqual({ code: 1, said: expect.stringContaining(message) });
});

test("testModule runs a case from any test runner", async () => {
  const script = `const { testModule } = require(${JSON.stringify(join(ROOT, "dist/testing.js"))});
    const given = { module: "sly", properties: { act: "read" }, query: [{ read: "/a", answer: null }], need: "nothing" };
    testModule(given).then(() => testModule({ ...given, need: "create" })).catch((error) => console.log(error.message));`;
  const made = project({ "src/index.js": PLUGIN, "test.cjs": script });
  expect((await made.exec(process.execPath, ["test.cjs"])).stdout).toMatch(
    /verdict differs.*-need: create\n\+need: nothing/s,
  );
});

test("cases in a folder of examples/ are run, and a mode in text gets its spelling", async () => {
  expect((await runCases(UNIT, "sub/unit")).code).toBe(0);
  expect(await runCases(UNIT.replace("0o640", "0640"), "sub/unit")).toEqual({
    code: 1,
    said: expect.stringContaining("Write it as 0o640."),
  });
});
