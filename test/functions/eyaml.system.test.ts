import { expect, test } from "vitest";
import { requireProgram, requireRoot } from "../support/prerequisites.js";
import { project } from "../support/project.js";
import { ANSWERS, eyamlLevels, lookUp, plain, run, sampleData } from "./eyaml.fixtures.js";

test("what eyaml encrypts is read as Puppet reads it", { timeout: 120_000 }, async (context) => {
  requireRoot(context);
  requireProgram(context, "eyaml", "hiera-eyaml");
  requireProgram(context, "puppet", "puppet-agent");
  const made = project({});
  run(made, "eyaml", ["createkeys"]);
  const encrypt = (text) =>
    /ENC\[PKCS7,(.*)\]/.exec(run(made, "eyaml", ["encrypt", "--stdin", "-o", "string"], text))[1];
  const options = { pkcs7_private_key: "keys/private_key.pkcs7.pem", pkcs7_public_key: "keys/public_key.pkcs7.pem" };
  const calls = ANSWERS.map(([key, merge]) => `lookup('${key}', Any, '${merge}')`);
  made.write({
    ...sampleData(encrypt),
    "hiera.yaml": eyamlLevels(options, "high.eyaml", "low.eyaml"),
    "site.pp": `$site = 'oslo'\n$all = [${calls}]\nfile { '${made.path("answers")}': content => inline_template('<%= @all.to_json %>') }`,
  });
  const folders = ["confdir", "vardir", "codedir", "logdir", "rundir", "publicdir", "ssldir"];
  const settings = folders.map((name) => `--${name}=${made.path("puppet")}/${name}`);
  made.write({ "puppet/empty": "" });
  // Puppet gathers facts, some of them from the network, so it is given none.
  run(made, "unshare", [
    "--net",
    "puppet",
    "apply",
    "site.pp",
    `--hiera_config=${made.path("hiera.yaml")}`,
    ...settings,
  ]);
  const ours = await Promise.all(ANSWERS.map(([key, merge]) => lookUp(made, key, merge).then(plain)));
  expect(JSON.parse(made.read("answers"))).toEqual(ANSWERS.map(([, , answer]) => answer));
  expect(ours).toEqual(JSON.parse(made.read("answers")));
});
