import { expect, test } from "vitest";
import { block, callCore, HIERA, SECRET, variable, withFunctions } from "../support/functions.js";
import { project } from "../support/project.js";

const levels = (...entries) =>
  `version: 5\nhierarchy:\n${entries.map((entry, at) => `  - {name: L${at}, ${entry}}\n`).join("")}`;
const TWO = levels("path: high.yaml", "path: low.yaml");
const lookUp = (files, args, facts = {}) =>
  callCore("lookup", args, { ...project({ "hiera.yaml": TWO, ...files }), facts });
const REDACTED = "Sensitive [value redacted]";

test.each([
  [["absent", "Integer", null, 3], { result: 3 }],
  [["absent", null, null, null], { result: null }],
  [
    ["absent", "Integer", null, "3"],
    { code: "wrong-type", error: expect.stringContaining("the default must be Integer, not String") },
  ],
  [
    ["db", "Hash[String, String]"],
    { code: "wrong-type", error: expect.stringContaining("port in the value must be String, not Integer (db)") },
  ],
  [["none", null, null, 3], { result: null }],
  [[["absent", "db.port"]], { result: 5 }],
  [["absent", block(["key"], [variable("key")])], { result: ["absent"] }],
  [["absent", { default_value: 1, default_values_hash: { absent: 2 } }], { result: 2 }],
  [[{ name: "url", override: { who: "me" } }], { result: "me/5" }],
  [["db", "deep"], { code: "function-error", error: expect.stringContaining("the type is not valid") }],
  [
    ["db", null, "depp"],
    { code: "bad-merge", error: expect.stringContaining("must be one of first, unique, hash, deep") },
  ],
])("defaults, types and options: %j", async (args, expected) => {
  expect(
    await lookUp({ "data/low.yaml": "db: {port: 5}\nnone: ~\nurl: \"%{who}/%{lookup('db.port')}\"\n" }, args),
  ).toEqual(expected);
});

test("knockout markers never appear in a result", async () => {
  const options = "lookup_options: {v: {merge: {strategy: deep, knockout_prefix: '--'}}}\n";
  const files = {
    "data/high.yaml": "v: {'--a': ~, new: {'--x': 1}, l: ['--z']}\n",
    "data/low.yaml": `${options}v: {a: 1, b: ['--c', d]}\n`,
  };
  expect(await lookUp(files, ["v"])).toEqual({ result: { b: ["d"], new: {}, l: [] } });
  expect(await lookUp({ "data/low.yaml": `${options}v: ['--a', b]` }, ["v"])).toEqual({ result: ["b"] });
});

test("with no merge argument lookup_options apply, and --explain says which merge was used and from where", async () => {
  const made = project({
    "hiera.yaml": levels(
      "path: 'nodes/%{facts.name}.yaml'",
      "path: high.yaml",
      "glob: '*.json', data_hash: json_data",
      "path: low.yaml",
    ),
    "data/high.yaml": "v: ['--a']\n",
    "data/x.json": "{}",
    "data/low.yaml": "lookup_options:\n  v:\n    merge: {strategy: deep, knockout_prefix: '--'}\nv: [a, b]\n",
    "facts.json": { name: "web1" },
  });
  const { stdout, stderr } = await made.succeed("lookup v --facts facts.json --explain");
  expect(JSON.parse(stdout)).toEqual(["b"]);
  expect(stderr).toBe(`Searching for v through hiera.yaml
Merge: {"strategy":"deep","knockout_prefix":"--"}, from lookup_options.v at data/low.yaml:3:5
Level "L0" (yaml_data)
  data/nodes/web1.yaml (nodes/%{facts.name}.yaml): no such file
Level "L1" (yaml_data)
  data/high.yaml: found ["--a"]
Level "L2" (json_data)
  data/x.json (*.json): no such key
Level "L3" (yaml_data)
  data/low.yaml: found ["a","b"]
`);
  expect((await made.succeed("lookup v --merge first --explain")).stderr).toMatch(
    /first, from the merge argument[\s\S]*warning: The fact facts.name is unknown[\s\S]*hiera.yaml:3/,
  );
  expect(JSON.parse((await made.succeed(["lookup", "v", "--merge", '{"strategy": "unique"}'])).stdout)).toEqual([
    "--a",
    "a",
    "b",
  ]);
  expect(await made.fail("lookup w --facts facts.json --explain")).toMatch(
    /no such key\nerror: lookup: no value was found \(w\)/,
  );
});

test("a Sensitive key stays so through interpolation, and is in no explanation or error", async () => {
  const made = project(HIERA).write({
    "data/prod.yaml": "url: \"db://%{lookup('password')}@x\"\nboth: {a: \"%{alias('password')}\", b: 1}\n",
    "facts.yaml": "environment: prod",
  });
  for (const [key, expected] of [
    ["password", REDACTED],
    ["url", REDACTED],
    ["both", { a: REDACTED, b: 1 }],
  ]) {
    const { stdout, stderr } = await made.succeed(`lookup ${key} --facts facts.yaml --explain --verbose`);
    expect([JSON.parse(stdout), stderr.includes(SECRET)]).toEqual([expected, false]);
  }
  expect(await made.fail("lookup password --type String")).toContain("must be String, not Sensitive[String]");
  for (const line of [
    `password: "${SECRET}`,
    `password: [${SECRET}`,
    `password: !${SECRET}`,
    `password: *${SECRET}`,
    `a: 1\n password: ${SECRET}`,
  ]) {
    const said = await made.write({ "data/common.yaml": `${line}\n` }).fail("lookup password");
    expect([/data\/common\.yaml:\d/.test(said), said.includes(SECRET)], said).toEqual([true, false]);
  }
});

test.each(["012345670123", "16.10", "0x1F", "1_000", "[1, {a: 0644}]", "\"v%{lookup('n')}\""])(
  "%s is an error in a template, at its line",
  async (value) => {
    const made = project({
      "hiera.yaml": TWO,
      "data/low.yaml": `ok: [1.0, 16.1, '0644', 012345678901, 9007199254740993]\nv: ${value}\nn: 16.10\n`,
    });
    made.write({
      "ok.yaml": "Resources: {}\nMetadata: {A: !Call [lookup, ok]}\n",
      "bad.yaml": "Resources: {}\nMetadata: {A: !Call [lookup, v]}\n",
    });
    expect(await made.fail("generate bad.yaml")).toMatch(/changes its spelling[\s\S]*data\/low\.yaml:[23]/);
    expect((await made.succeed("generate ok.yaml --stdout --format json")).stdout.replace(/\s/g, "")).toContain(
      '[1.0,16.1,"0644","012345678901",9007199254740993]',
    );
    await made.succeed("lookup v");
  },
);

test("a fact is never interpolated again, and cannot lead a path out of its folder", async () => {
  const files = { "data/low.yaml": "a: '%{facts.name}'\nb: 1\n" };
  expect(await lookUp(files, ["a"], { name: "%{lookup('b')}" })).toEqual({ result: "%{lookup('b')}" });
  const climbing = { "hiera.yaml": levels("path: '%{name}.yaml'"), "secret.yaml": "a: 1" };
  expect((await lookUp(climbing, ["a"], { name: "../secret" })).error).toContain("out of its folder");
});

test.each([
  [{ "hiera.yaml": ":backends: [yaml]\n" }, /Only version 5/],
  [{ "hiera.yaml": levels("pth: a.yaml") }, /pth is not a known key/],
  [{ "hiera.yaml": levels("path: a.yaml, glob: b") }, /both path and glob/],
  [{ "hiera.yaml": levels("path: \"%{lookup('a')}\"") }, /Only facts/],
  [
    { "hiera.yaml": levels("path: low.yaml, lookup_key: vault_lookup_key"), "data/low.yaml": "" },
    /no backend called vault_lookup_key/,
  ],
  [{ "data/low.yaml": "lookup_options: {a: {convertTo: Sensitive}}\na: 1" }, /unknown key convertTo/],
  [{ "data/low.yaml": "a: \"%{lookup('b')}\"\nb: \"%{alias('a')}\"" }, /cycle: a -> b -> a/],
  [
    {
      "data/low.yaml": `a: "%{lookup('k0')}"\nk60: xx\n${Array.from({ length: 60 }, (_, at) => `k${at}: "${`%{lookup('k${at + 1}')}`.repeat(2)}"\n`).join("")}`,
    },
    /limit/,
  ],
  [
    {
      "data/low.yaml": `a: "%{alias('k0')}"\nk60: 1\n${Array.from({ length: 60 }, (_, at) => `k${at}: ["%{alias('k${at + 1}')}", "%{alias('k${at + 1}')}"]\n`).join("")}`,
    },
    /limit/,
  ],
])("a mistake in the data is named: %#", async (files, message) => {
  expect((await lookUp(files, ["a"])).error).toMatch(message);
});

test("hiera.yaml is taken from beside the manifest, or else from the working directory", async () => {
  const made = project({
    "hiera.yaml": "version: 5",
    "data/common.yaml": "a: here",
    "conf/kombustion.yaml": "Name: A",
  });
  const found = async () => JSON.parse((await made.succeed("lookup a --manifest-file conf/kombustion.yaml")).stdout);
  expect(await found()).toBe("here");
  made.write({ "conf/hiera.yaml": "version: 5", "conf/data/common.yaml": "\ufeffa: there\r\n" });
  expect(await found()).toBe("there");
  expect((await project().succeed("lookup a --default b")).stderr).toContain("There is no hiera.yaml");
});

test("plugins supply backends, whose values are not interpolated", async () => {
  const made = await withFunctions(
    `backends: {
      ini: { *data_hash({ path }) { console.log("read"); return Object.fromEntries((yield* ask.call("file", path)).trim().split("\\n").map((line) => line.split("="))); } },
      keys: { *lookup_key(key, options) {
        if (key === "derived") return yield* ask.lookup("a");
        return { seen: { key, ...options }, none: null, hidden: new Sensitive("x"), later: new Deferred("env", ["A"]) }[key];
      } },
    }`,
    ["files", "lookup", "secrets"],
    {
      "hiera.yaml": levels(
        "lookup_key: acme::keys, uri: 'x://%{environment}', options: {n: '%{environment}'}",
        "data_hash: acme::ini, paths: [no.ini, a.ini]",
        "path: common.yaml",
      ),
      "data/a.ini": "a=1\nraw=%{environment}\nnone=lower\n",
    },
  );
  const keys = ["seen.key", "seen", "none", "a", "raw", "derived", "hidden", "later", "size"];
  const { stdout, stderr } = await made.both("map", keys, block(["key"], { "Fn::Call": ["lookup", variable("key")] }));
  expect(JSON.parse(stdout)).toEqual([
    "seen",
    { key: "seen", n: "prod", uri: "x://prod" },
    null,
    "1",
    "%{environment}",
    "1",
    REDACTED,
    { "Fn::Deferred": ["env", "A"] },
    "small",
  ]);
  expect(stderr).toBe("note: acme::ini: read\n");
});

const SECRET_BY_PATTERN = `lookup_options: {'^.*password$': {convert_to: Sensitive}}\ndb_password: ${SECRET}\n`;

test.each([
  "lookup_options: {db_password: {merge: first}}",
  "lookup_options: {'^db': {convert_to: String}}",
  "lookup_options: {'^.*password$': {merge: first}}",
])("a key stays Sensitive whatever other options it is given: %s", async (high) => {
  const files = { "data/high.yaml": high, "data/low.yaml": SECRET_BY_PATTERN };
  expect(await lookUp(files, ["db_password"])).toEqual({ result: REDACTED });
});

test("a secret that lookup_options interpolates is still a secret", async () => {
  const high = `lookup_options: {other: {merge: "%{lookup('db_password')}"}}\nother: 1`;
  const { error } = await lookUp({ "data/high.yaml": high, "data/low.yaml": SECRET_BY_PATTERN }, ["other"]);
  expect(error).toMatch(/merge is not valid/);
  expect(error).not.toContain(SECRET);
});

test.each([
  ["lookup_option: {v: {merge: deep}}\nv: 1", "Did you mean lookup_options?"],
  ["lookup_options: {'.*v$': {merge: deep}}\nv: 1", "A pattern must start with ^."],
  ["lookup_options: {'.*pw$': {convert_to: Sensitive}}\nv: 1", "A pattern must start with ^."],
  ["lookup_options: {v.a: {merge: deep}}\nv: 1", "not for a part of one"],
  ["lookup_options: {usres: {merge: deep}}\nv: 1\nusers: {}", "Did you mean users?"],
  ["v: 'a%{hidden}b'", "names no fact"],
  ["v: 0644", "YAML reads 0644 as the number 420"],
])("doubtful data warns, with its line: %s", async (low, expected) => {
  const { stderr } = await project({ "hiera.yaml": TWO, "data/low.yaml": low }).succeed("lookup v");
  expect(stderr).toContain(expected);
  expect(stderr).toContain("data/low.yaml:1:");
  expect(stderr).not.toContain("hidden");
});

test("text that only looks like an interpolation is not repeated", async () => {
  const { error } = await lookUp({ "data/low.yaml": "v: 'a%{hidden..x}b'" }, ["v"]);
  expect(error).toContain("whose key is not valid");
  expect(error).not.toContain("hidden");
});

test("a deep merge replaces an intrinsic whole", async () => {
  const [low, high] = [{ a: { Ref: "X" } }, { a: { "Fn::Sub": "y" } }];
  const files = { "data/high.yaml": { v: high }, "data/low.yaml": { v: low } };
  expect(await lookUp(files, ["v", null, "deep"])).toEqual({ result: high });
  expect(await callCore("deep_merge", [low, high])).toEqual({ result: high });
});

test("--default is JSON if it can be", async () => {
  const made = project({ "hiera.yaml": TWO });
  expect((await made.succeed("lookup v --type Integer --default 80")).stdout).toBe("80\n");
  expect((await made.succeed("lookup v --default small")).stdout).toBe('"small"\n');
});
