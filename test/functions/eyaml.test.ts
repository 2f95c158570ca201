import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { beforeEach, describe, expect, test } from "vitest";
import { redacted } from "../../src/documents/secrets.js";
import { fromJson, Sensitive, toJson } from "../../src/documents/value.js";
import { fn, withFunctions } from "../support/functions.js";
import { play, runEvents } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";
import { project } from "../support/project.js";
import { ANSWERS, eyamlLevels, lookUp, plain, run, sampleData } from "./eyaml.fixtures.js";

const REDACTED = "Sensitive [value redacted]";
const newKey = (modulusLength = 2048) =>
  generateKeyPairSync("rsa", { modulusLength }).privateKey.export({ type: "pkcs1", format: "pem" });

const KEY = newKey();
let files;
let encrypt;

// OpenSSL makes the envelopes, as it does inside eyaml.
beforeEach((context) => {
  requireProgram(context, "openssl", "openssl");
  const keys = project({ "key.pem": KEY });
  run(keys, "openssl", ["req", "-x509", "-key", "key.pem", "-subj", "/", "-out", "cert.pem"]);
  encrypt = (text) =>
    run(keys, "openssl", ["smime", "-encrypt", "-aes256", "-binary", "-outform", "DER", "cert.pem"], text).toString(
      "base64",
    );
  files ??= {
    ...sampleData(encrypt),
    "hiera.yaml": eyamlLevels(
      { pkcs7_private_key: "key.pem", pkcs7_public_key: "absent.pem" },
      "high.eyaml",
      "low.eyaml",
    ),
    "key.pem": KEY,
  };
});

test("values are read as Puppet reads them, and no part of a secret is plain", async () => {
  const made = project(files);
  for (const [key, merge, answer] of ANSWERS) {
    const value = await lookUp(made, key, merge);
    expect(plain(value), key).toEqual(answer);
    expect(JSON.stringify(toJson(redacted(value))), key).not.toMatch(/hunter2|zwölf|oslo|0644/);
  }
  expect(toJson(redacted(await lookUp(made, "db")))).toEqual({ password: REDACTED, keys: [REDACTED, "open"] });
});

test("options apply to a secret, which is wrapped once and is never a knockout", async () => {
  const pem = `ENC[PKCS7,${encrypt("-----BEGIN")}]`;
  const made = project({
    ...files,
    "data/low.eyaml": "pem: old\nlist: [z]",
    "data/high.eyaml": `lookup_options: {a: {convert_to: Sensitive}, port: {convert_to: Integer}}
a: ${pem}\npem: ${pem}\nport: ENC[PKCS7,${encrypt("80")}]\nlist:\n  - ${pem}`,
  });
  expect((await lookUp(made, "a")).unwrap()).toBe("-----BEGIN");
  expect((await lookUp(made, "port")).unwrap()).toBe(80);
  const merge = fromJson({ strategy: "deep", knockout_prefix: "--", sort_merged_arrays: true });
  expect((await lookUp(made, "pem", merge)).unwrap()).toBe("-----BEGIN");
  expect((await lookUp(made, "list", merge)).map((item) => item.unwrap())).toEqual(["-----BEGIN", "z"]);
});

describe("the key", () => {
  const withOptions = (options, more = {}) =>
    project({ ...files, "hiera.yaml": eyamlLevels(options, "high.eyaml"), ...more });

  test("is needed only for a value that is encrypted", async () => {
    const made = withOptions(
      { pkcs7_private_key_env_var: "KEY" },
      { "data/high.eyaml": `${files["data/high.eyaml"]}a: {b: c, d: "ENC[PKCS7,MIIB]"}` },
    );
    expect([await lookUp(made, "user"), await lookUp(made, "a.b")]).toEqual(["ann", "c"]);
    await expect(lookUp(made, "whole")).rejects.toThrow(
      "KEY is not set, and there is no private key at keys/private_key.pkcs7.pem",
    );
  });

  test.for([
    ["pkcs7_private_key_env_var", (key) => key],
    ["pkcs7_private_key_env_var", (key) => key.replaceAll("\n", "\\n")],
    ["pkcs7_private_key_env_var", (key) => key.replaceAll("\n", " ")],
    ["pkcs7_private_key_env_var", (key) => `${execFileSync("openssl", ["pkey"], { input: key })}`],
    ["pkcs7_b64_private_key_env_var", (key) => Buffer.from(key).toString("base64")],
  ])("in the variable of %s beats the file: %#", async ([option, form]) => {
    const made = withOptions({ [option]: "KEY", pkcs7_private_key: "hiera.yaml" });
    expect(await lookUp(made, "whole", null, { KEY: form(KEY) })).toEqual(expect.any(Sensitive));
  });

  test("may have a BOM and CRLF, as may the data", async () => {
    const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const made = project({ ...files, "key.pem": saved(KEY), "data/high.eyaml": saved(files["data/high.eyaml"]) });
    expect(plain(await lookUp(made, "folded"))).toBe("hunter2");
  });

  test.for([
    [() => ({ "key.pem": newKey() }), "key.pem does not decrypt this value"],
    [() => ({ "key.pem": newKey(1024) }), "key.pem does not decrypt this value"],
    [() => ({ "key.pem": KEY.slice(0, 600) }), "key.pem does not hold an RSA private key"],
    [() => ({ "hiera.yaml": eyamlLevels({ pkcs7_private_key: KEY }, "high.eyaml") }), "must be the path of a file"],
    [() => ({ "hiera.yaml": eyamlLevels({ pkcs7_private_key_env_var: KEY }, "high.eyaml") }), "must be the name of"],
  ])("that will not do is an error, and is not shown: %#", async ([changed, message]) => {
    const stderr = await project({ ...files, ...changed() }).fail("lookup whole --verbose");
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/[A-Za-z0-9+]{30}|hunter2/);
  });
});

test("a value that cannot be decrypted is an error at its line", async () => {
  const der = Buffer.from(encrypt("x".repeat(40)), "base64");
  const flipped = (at) =>
    Buffer.from(der.map((byte, index) => (index === der.length - at ? byte ^ 1 : byte))).toString("base64");
  for (const [value, message] of [
    [`ENC[PKCS7,${flipped(1)}]`, "damaged"],
    [`ENC[PKCS7,${flipped(40)}]`, "damaged"],
    [`ENC[PKCS7,${der.toString("base64").slice(0, 200)}]`, "damaged"],
    [`ENC[PKCS7,${der.toString("base64")}`, "damaged"],
    ["ENC[GPG,hQEM]", "encrypted with GPG"],
  ]) {
    const made = project({ ...files, "data/high.eyaml": `a: 1\nv: ${value}` });
    await expect(lookUp(made, "v")).rejects.toThrow(new RegExp(`high.eyaml:2:4: .*${message}`));
  }
});

test("a warning names nothing in a decrypted text", async () => {
  const made = project({
    ...files,
    "data/high.eyaml": `v: ENC[PKCS7,${encrypt("a%{facts.hunter2}%{lookup('hunter2')}")}]`,
  });
  const { stderr } = await made.succeed("lookup v");
  expect([stderr.match(/left empty/g).length, stderr.includes("hunter2")]).toEqual([2, false]);
});

describe("a secret is Sensitive", () => {
  test("in the lookup command", async () => {
    const { stdout, stderr } = await project(files).succeed("lookup db --merge deep --explain --show-secrets");
    expect(JSON.parse(stdout)).toMatchObject({ host: "db1", password: REDACTED });
    expect(stderr).not.toContain("hunter2");
  });

  test("in a template, but may be a NoEcho parameter in the manifest", async () => {
    const resources = "Resources: {Topic: {Type: AWS::SNS::Topic, Properties: {TopicName: NAME}}}";
    const made = project({
      ...files,
      "open.yaml": resources.replace("NAME", "!Call [lookup, whole]"),
      "app.yaml": `Parameters: {Name: {Type: String, NoEcho: true}}\n${resources.replace("NAME", "!Ref Name")}`,
      "kombustion.yaml": "Name: Shop\nEnvironments: {prod: {Parameters: {Name: !Call [lookup, whole]}}}",
    });
    expect(await made.fail("generate open.yaml --stdout")).toContain("sensitive-in-template");
    const { stdout, stderr } = await made.succeed("generate app.yaml -e prod --stdout");
    expect(stdout + stderr).not.toContain("hunter2");
  });

  test("in a playbook, which writes it to a private file", async () => {
    const made = project({
      ...files,
      "templates/conf": "{{ lookup 'db.password' }} {{ db.password }}",
      "site.yml": play(
        "- !template {src: conf, dest: out}\n- !shell {cmd: cat out; false}",
        "vars: {db: !Call [lookup, db]}",
      ),
    });
    for (const command of ["plan", "apply"]) {
      const { stdout, stderr } = await runEvents(made, `${command} site.yml --verbose`);
      expect(stdout + stderr).not.toContain("hunter2");
    }
    expect(made.read("out")).toBe("hunter2 hunter2");
  });

  test("for a plugin, which needs the secrets grant", async () => {
    const members = `functions: { ${fn("get", "*run(key) { return yield* ask.lookup(key); }")} }`;
    const made = await withFunctions(members, ["lookup"], files);
    expect(await made.call("acme::get", "user")).toBe("ann");
    expect(await made.refuse("acme::get", "db")).toContain('"secrets"');
  });
});
