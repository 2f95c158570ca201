import { expect, test } from "vitest";
import { SECRET } from "../support/functions.js";
import { project } from "../support/project.js";

const hiera = (...levels) => ({ version: 5, hierarchy: levels.map((level, at) => ({ name: `L${at}`, ...level })) });
const COMMON = { path: "common.yaml" };
const MALFORMED = /level L0 finds no file.*A path names one file under datadir/s;
const lookUp = (data, key = "v") =>
  project({ "hiera.yaml": hiera(COMMON), "data/common.yaml": data }).run(`lookup ${key}`);

test.for([
  [`v: "https://%{lookup('hots')}/api"\nhost: a`, "https:///api", /the key hots.*common.yaml:1.*Did you mean host\?/s],
  [`v: "%{alias('absent')}"`, "", /the key absent/],
  [`v: "a%{facts.rack}"`, "a", /%\{facts.rack\}/],
  [`v: "a%{enviroment}"`, "a", /Did you mean environment\?/],
  ["v: NO", false, /reads NO as the boolean false.*common.yaml:1:4/s],
  ["v: {a: [se, off]}", { a: ["se", false] }, /reads off as the boolean false/],
  ["v: 12:30", 45000, /reads 12:30 as the number 45000/],
  ["v: [y, n, true, False, 'no']\nother: no", ["y", "n", true, false, "no"], /^$/],
  ["v: yes\nlookup_options: {v: {convert_to: Boolean}}", true, /^$/],
  [`v: "%{lookup('none')}"\nnone: ~`, "", /^$/],
])("%j gives %j, and says %s", async ([data, value, said]) => {
  const { stdout, stderr } = await lookUp(data);
  expect([JSON.parse(stdout), stderr]).toEqual([value, expect.stringMatching(said)]);
});

test("a part of a key is not doubted for the rest, and a secret's spelling is not shown", async () => {
  expect((await lookUp("v: {a: no, b: 1}", "v.b")).stderr).toBe("");
  expect((await lookUp("v: oFF\nlookup_options: {v: {convert_to: Sensitive}}")).stderr).toMatch(/^(?!.*oFF).*boolean/s);
});

test.for([
  ["lookup_options", ".*password$", "db_password"],
  ["lookup_options", "*_password", "db_password"],
  ["lookup_options", "/^db_/", "db_password"],
  ["lookup_options", "db_(password|token)", "db_password"],
  ["lookup_options", "db_pasword", "db_password"],
  ["lookup_options", "db.password", "db.password"],
  ["lookup_options", "^db\\.password", "db"],
  ["lookup_options", "^.*password\b", "db_password"],
  ["lookup_options", "^db_password$ ", "db_password"],
  ["lookup_options", "^/db_password$/", "db_password"],
  ["lookup_option", "db_password", "db_password"],
  ["lookup-options", "^db_", "db_password"],
])("%s with %s cannot leave %s plain", async ([section, entry, key]) => {
  const data = {
    [section]: { [entry]: { convert_to: "Sensitive" } },
    db_password: SECRET,
    db: { password: SECRET },
    size: 1,
  };
  const { code, stdout, stderr } = await lookUp(data, key);
  expect([code, stdout, stderr]).toEqual([1, "", expect.stringContaining("Sensitive, and does not")]);
  expect(stderr).not.toContain(SECRET);
  expect((await lookUp(data, "size")).stdout).toBe("1\n");
});

test("a password in an address is printed only on request, and a pattern covers a part that it matches", async () => {
  const data = `v: postgres://app:${SECRET}@db/x\ndb: {password: a}\nlookup_options: {"^.*password$": {convert_to: Sensitive}}`;
  expect(await lookUp(data)).toMatchObject({
    stdout: '"postgres://app:****@db/x"\n',
    stderr: expect.stringContaining("masked"),
  });
  expect((await lookUp(data, "v --show-secrets")).stdout).toContain(SECRET);
  expect((await lookUp(data, "db.password")).stdout).toContain("redacted");
  const made = project({ "hiera.yaml": hiera(COMMON), "data/common.yaml": data });
  const call = ["call", "lookup", "--args", '["v"]'];
  expect((await made.succeed(call)).stdout).toBe('"postgres://app:****@db/x"\n');
  expect((await made.succeed([...call, "--show-secrets"])).stdout).toContain(SECRET);
});

test.for([
  ["v: ENC[PKCS7,MIIBeQYJ=]", "common.yaml:1:4"],
  ["v: >\n  ENC[PKCS7,MIIB\n  eQYJ=]", "common.yaml:1:4"],
  ["v: {db: ['ENC[AES256_GCM,data:Tr7o,iv:1=,tag:k=,type:str]']}", "common.yaml:1:10"],
  [`v: "pw=%{lookup('pw')}"\npw: ENC[GPG,hQEM=]`, "common.yaml:2:5"],
])("the encrypted value in %j is refused, at %s", async ([data, place]) => {
  const { code, stdout, stderr } = await lookUp(data);
  expect([code, stdout, stderr]).toEqual([1, "", expect.stringContaining("is encrypted")]);
  expect(stderr).toContain(place);
});

test("an encrypted value is no obstacle to the rest of its key, and can be passed on as text", async () => {
  const data = "db: {host: a, password: 'ENC[PKCS7,MIIB=]'}\nv: ENC%{}[PKCS7,MIIB=]";
  expect((await lookUp(data, "db.host")).stdout).toBe('"a"\n');
  expect((await lookUp(data)).stdout).toBe('"ENC[PKCS7,MIIB=]"\n');
});

test.for([
  { path: "env/$environment.yaml" },
  { path: "env/%environment.yaml" },
  { path: "/env/live.yaml" },
  { glob: "env/*.yml" },
])("the level %j, which misses its file, is reported", async (level) => {
  const made = project({
    "hiera.yaml": hiera(level, COMMON),
    "data/common.yaml": "v: 1",
    "data/env/live.yaml": "v: 2",
  });
  expect((await made.succeed("lookup v")).stderr).toMatch(/warning: .*level L0/);
});

test("a key that is only like a secret's can be looked up", async () => {
  const secret = { convert_to: "Sensitive" };
  const options = { token1: secret, api_key: secret, api_keys: { merge: "first" }, "^.*password$": secret };
  for (const key of ["token2", "api_keys", "password_policy"])
    expect(await lookUp({ lookup_options: options, [key]: 1 }, key)).toMatchObject({ stdout: "1\n", stderr: "" });
});

test.for([
  [{ path: "a.yaml", datadir: "dta" }, /The datadir dta does not exist/],
  [{ path: "enviroments/%{environment}.yaml" }, /data\/environments is not read/],
  [{ path: "secerts.yaml" }, /data\/secrets.yaml is not read/],
  [{ path: "secrets.yml" }, /data\/secrets.yaml is not read/],
  [{ path: "Environments/%{environment}.yaml" }, /data\/environments is not read/],
  [{ path: "environments/%{environment}.yml" }, /data\/environments\/prod.yaml is not read/],
  [{ path: "environments\\prod.yaml" }, MALFORMED],
  [{ path: "environments/%{environment}2.yaml" }, /^$/],
  [{ path: "secrets" }, /data\/secrets.yaml is not read/],
  [{ path: "data/secrets.yaml" }, MALFORMED],
  [{ path: "environments/*.yaml" }, MALFORMED],
  [{ path: "environments" }, MALFORMED],
  [{ path: "environments/${environment}.yaml" }, MALFORMED],
  [{ path: "environments/%{environment.yaml" }, MALFORMED],
  [{ path: "%{groups}.yaml" }, MALFORMED],
  [{ path: "environments/%{facts.enviroment}.yaml" }, /Did you mean environment\?/],
  [{ paths: ["nodes/%{environment}.yaml", "local.yaml", "common2.yaml"] }, /^$/],
  [{ glob: "extra/{a,b}*.yaml" }, /^$/],
])("the level %j says %s", async ([level, said]) => {
  const made = project({
    "hiera.yaml": hiera(level, COMMON),
    "data/common.yaml": "v: 1",
    "data/secrets.yaml": "v: 2",
    "data/environments/prod.yaml": "v: 3",
    "facts.json": { environment: "prod", groups: ["web"] },
  });
  expect(await made.run("lookup v --facts facts.json")).toMatchObject({
    stdout: "1\n",
    stderr: expect.stringMatching(said),
  });
});
