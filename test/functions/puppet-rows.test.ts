import { expect, test } from "vitest";
import { call, callCore, functionPlugin, puppetRows } from "../support/functions.js";
import { project } from "../support/project.js";

/** What Puppet said, then our diagnostic's code and what its message must say. The first match counts. */
const ERROR_KINDS = [
  [/did not find a value/, "not-found", /no value was found/],
  [/Recursive lookup/, "lookup-cycle", /in a cycle/],
  [/Unable to parse/, "syntax", /Not valid/],
  [/Unknown interpolation method/, "interpolation", /unknown method/],
  [/type mismatch: .* from key 'facts\./, "interpolation", /leads inside a scalar/],
  [/type mismatch|undefined method `include\?'/, "bad-key", /asks for .* inside/],
  [/Syntax error in key/, "bad-key", /not a valid key/],
  [/element of the merge has wrong type/, "bad-merge", /merge joins/],
  [/^lookup .*comparison of/, "bad-merge", /cannot be compared/],
  [/^sort .*comparison of/, "function-error", /cannot be compared/],
  [/^is_a .*(Evaluation Error|ParseErrorWithIssue|RegexpError|PEnumType)/, "function-error", /argument 2 \(type\)/],
  [/requires an Integer index/, "function-error", /must be a whole number/],
  [/does not contain a Collection/, "function-error", /needs a list or a map/],
  [/need at least one|at least one non empty/, "function-error", /at least one value|every argument is null/],
  [/invalid base64/, "function-error", /not valid Base64/],
  [/Json::ParseError/, "function-error", /not valid JSON/],
  [/Unknown type of boolean/, "function-error", /neither true nor false/],
  [/^sprintf .*too few arguments/, "function-error", /argument that was not given/],
  [/^sprintf .*after numbered/, "function-error", /names two arguments/],
  [/^sprintf .*one hash required/, "function-error", /exactly one map/],
  [/^sprintf .*(Float\(\)|into Integer)/, "function-error", /needs (a|a whole) number|needs one character/],
  // Puppet's newer functions declare their signatures. Its older ones check by hand, or leave it to Ruby.
  [/expects|does not accept/, "wrong-arguments", /does not fit|fits no signature/],
  [/argument|Requires array|no implicit conversion|`to_i'/, "wrong-arguments", /does not fit|fits no signature/],
];

function expected(row) {
  if (row.error === undefined) return { result: row.result };
  const kind = ERROR_KINDS.find(([said]) => said.test(`${row.function ?? "lookup"} ${row.error}`));
  if (kind === undefined) throw new Error(`No kind of error matches ${row.error}`);
  return { code: kind[1], error: expect.stringMatching(kind[2]) };
}

test.each(["functions", "more-functions"])("core functions give Puppet's answers: %s", async (file) => {
  for (const row of puppetRows(file))
    expect.soft(await callCore(row.function, row.args), JSON.stringify(row)).toEqual(expected(row));
});

test.each(["types", "more-types"])("is_a gives Puppet's answers: %s", async (file) => {
  for (const row of puppetRows(file)) {
    expect
      .soft(await callCore("is_a", [row.value, row.type]), JSON.stringify(row))
      .toEqual(expected({ ...row, result: row.matches }));
  }
});

test.each(["lookup", "more-lookup"])("lookup gives Puppet's answers: %s", async (file) => {
  let files: unknown;
  for (const row of puppetRows(file)) {
    // A row without files has those of the row before.
    files = row.files ?? files;
    const found = await callCore("lookup", [row.key, null, row.merge], { ...project(files), facts: row.facts });
    expect.soft(found, JSON.stringify(row)).toEqual(expected(row));
  }
});

test("a plugin's signatures are chosen as Puppet chooses them", async () => {
  const rows = puppetRows("dispatch");
  const functions = rows.map(({ signatures }, row) => {
    const dispatch = signatures.map((params, at) => `{ params: ${JSON.stringify(params)}, run: () => ${at} }`);
    return `f${row}: { dispatch: [${dispatch}] }`;
  });
  const template = (fits) => ({
    Resources: {},
    Metadata: Object.fromEntries(
      rows.flatMap(({ args, chosen }, row) =>
        (chosen !== null) === fits ? [[row, call(`acme::f${row}`, ...args)]] : [],
      ),
    ),
  });
  const made = project({
    "p.ts": functionPlugin(`functions: { ${functions} }`),
    "fit.json": template(true),
    "unfit.json": template(false),
  });
  const { Metadata } = await made.generate("fit.json --load-plugin p.ts");
  const said = await made.fail("generate unfit.json --load-plugin p.ts");
  const outcome = (row) => Metadata[row] ?? (said.includes(` acme::f${row}.`) ? null : "no error");
  expect(rows.map((_, row) => outcome(row))).toEqual(rows.map(({ chosen }) => chosen));
});
