import { readFileSync } from "node:fs";
import { join } from "node:path";
import { redacted } from "../../src/documents/secrets.js";
import { fromJson, toJson } from "../../src/documents/value.js";
import { FunctionDispatcher } from "../../src/functions/dispatcher.js";
import { Evaluator } from "../../src/functions/expressions.js";
import { project, ROOT } from "./project.js";

/** Model-written inputs, with the answers of Puppet 7.23 and stdlib 8.5. */
export const puppetRows = (name) =>
  readFileSync(join(ROOT, `test/fixtures/puppet/${name}.jsonl`), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Makes a call in this process, with no plugins. Gives `{result}`, or `{error, code}` with the message and its code. */
export async function callCore(name, args, { directory = ROOT, facts = {} } = {}) {
  const surroundings = { workspace: { directory, variables: {} }, facts: fromJson(facts), plugins: async () => [] };
  const frame = new FunctionDispatcher({ ...surroundings, isForCloudFormation: false }).frame();
  const value = await new Evaluator().evaluate(fromJson(call(name, ...args)), frame);
  const error = frame.journal.takeDiagnostics().find(({ severity }) => severity === "error");
  return error ? { error: error.message, code: error.code } : { result: toJson(redacted(value)) };
}

export const call = (name, ...args) => ({ "Fn::Call": [name, ...args] });
export const block = (Params, Body) => ({ "Fn::Block": { Params, Body } });
export const variable = (name) => ({ "Fn::Var": name });

/** The source of a plugin. `members` is the inside of its definition. */
export const functionPlugin = (members, prefix = "Acme") =>
  `import { ask, Deferred, Sensitive } from "kombustion/plugin-api";
export default { prefix: "${prefix}", ${members} };
`;

/** One function with one signature, which takes any arguments unless `more` says otherwise. */
export const fn = (name, run, more = 'params: [{ kind: "repeated" }]') =>
  `"${name}": { dispatch: [{ ${more}, ${run} }] },`;

export const SECRET = "hunter2-s3cret";

export const HIERA = {
  "hiera.yaml":
    "version: 5\nhierarchy:\n  - {name: Environment, path: '%{environment}.yaml'}\n  - {name: Common, path: common.yaml}\n",
  "data/common.yaml": `lookup_options:\n  password: {convert_to: Sensitive}\npassword: ${SECRET}\nsize: small\n`,
  "data/prod.yaml": "size: large\n",
};

/** A locked project with the plugin `acme`, and helpers to call it. */
export async function withFunctions(members, grants = [], files = {}) {
  const made = project({
    "acme.ts": functionPlugin(members),
    "kombustion.yaml": `Plugins:\n  acme: {Name: ./acme.ts, Allow: [${grants}]}\nEnvironments: {prod: {}}\n`,
    ...HIERA,
    ...files,
  });
  await made.succeed("lock");
  const args = (name, values) => ["call", name, "-e", "prod", "--verbose", "--args", JSON.stringify(values)];
  return Object.assign(made, {
    call: async (name, ...values) => JSON.parse((await made.succeed(args(name, values))).stdout),
    refuse: (name, ...values) => made.fail(args(name, values)),
    both: (name, ...values) => made.run(args(name, values)),
  });
}
