import { execFileSync } from "node:child_process";
import { revealed } from "../../src/documents/secrets.js";
import { toJson } from "../../src/documents/value.js";
import { FunctionDispatcher } from "../../src/functions/dispatcher.js";

export const eyamlLevels = (options, ...paths) => ({
  version: 5,
  defaults: { lookup_key: "eyaml_lookup_key", options },
  hierarchy: paths.map((path, at) => ({ name: `L${at}`, path })),
});

/** The value of a key, which may be Sensitive. */
export function lookUp({ directory }, key, merge = null, variables = {}) {
  const context = { workspace: { directory, variables }, facts: new Map([["site", "oslo"]]), plugins: async () => [] };
  const runtime = new FunctionDispatcher(context);
  return runtime.call({ name: "lookup", args: [key, null, merge] }, runtime.frame());
}

export const plain = (value) => toJson(revealed(value));

export const run = ({ directory }, program, args, input) =>
  execFileSync(program, args, { cwd: directory, input, stdio: "pipe" });

/** Data files whose secrets are made by `encrypt`, which gives the base64 of an envelope. */
export function sampleData(encrypt) {
  const [one, two] = [encrypt("hunter2"), encrypt("zwölf €\n")];
  const folded = `ENC[PKCS7,${one}]`.replace(/.{1,60}/g, "    $&\n");
  return {
    "data/high.eyaml": `whole: ENC[PKCS7,${one}]
folded: >
${folded}unnamed: ENC[${one}]
amid: "db://ann:ENC[PKCS7,${one}]@%{site}/ENC[${two}]!"
newline: ENC[PKCS7,${two}]
newlines: |
  ENC[PKCS7,${two}]
filled: ENC[PKCS7,${encrypt("%{site}-%{lookup('user')}-%{literal('%')}")}]
number: ENC[PKCS7,${encrypt("0644")}]
user: ann
text: "pw=%{lookup('whole')}"
aliased: "%{alias('db')}"
db:
  password: ENC[PKCS7,${one}]
  keys:
    - ENC[PKCS7,${two}]
    - open
list:
  - ENC[PKCS7,${one}]
`,
    "data/low.eyaml": `db: {host: db1, password: old, keys: [first]}\nlist:\n  - b\n  - ENC[PKCS7,${one}]\n`,
  };
}

const DB = { password: "hunter2", keys: ["zwölf €", "open"] };

/** Each key and merge, with the answer of Puppet 7.23 and hiera-eyaml 3.3. The system test asks them again. */
export const ANSWERS = [
  ["whole", "first", "hunter2"],
  ["folded", "first", "hunter2"],
  ["unnamed", "first", "hunter2"],
  ["amid", "first", "db://ann:hunter2@oslo/zwölf €\n!"],
  ["newline", "first", "zwölf €"],
  ["newlines", "first", "zwölf €\n"],
  ["filled", "first", "oslo-ann-%"],
  ["number", "first", "0644"],
  ["text", "first", "pw=hunter2"],
  ["aliased", "first", DB],
  ["db.keys.0", "first", "zwölf €"],
  ["db", "hash", { host: "db1", ...DB }],
  ["db", "deep", { host: "db1", password: "hunter2", keys: ["first", "zwölf €", "open"] }],
  ["db.keys.1", "deep", "zwölf €"],
  ["list", "unique", ["hunter2", "b"]],
];
