import { expect, test } from "vitest";
import { call, callCore, functionPlugin, puppetRows } from "../support/functions.js";
import { project } from "../support/project.js";

const expected = (row) => (row.error ? { error: expect.any(String) } : { result: row.result });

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
