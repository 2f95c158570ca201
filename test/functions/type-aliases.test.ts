import { expect, test } from "vitest";
import { call, fn, SECRET, withFunctions } from "../support/functions.js";
import { play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

const PLUGIN = `types: { Port: "Integer[8000, 8999]", Listener: "Struct[{host => Stdlib::Host, port => Acme::Port}]" },
  functions: {
    ${fn("next", "run: (port) => port + 1", 'params: [{ name: "port", type: "Acme::Port" }], returns: "Acme::Port"')}
    ${fn("is", '*run(value, type) { return yield* ask.call("is_a", value, type); }')}
  },
  parsers: { Site: { properties: "Acme::Listener", parse: ({ name }) => ({ Resources: { [name]: { Type: "AWS::SQS::Queue" } } }) } },
  modules: { listen: { properties: "Acme::Listener", query: ({ port }) => ({ need: "nothing", result: { next: port + 1 } }) } },
  steps: { keep: { input: "Acme::Listener", run: ({ desired }) => ({ desired }) } }`;

const manifest = (types, more = "") =>
  `Plugins:\n  acme: {Name: ./acme.ts${more}}\nEnvironments: {prod: {}}\nTypes: ${JSON.stringify(types)}\n`;

const isA = (made, value, type) => made.run(["call", "is_a", "--args", JSON.stringify([value, type])]);

test("a project's aliases come from the manifest and from Puppet's files, and can use each other", async () => {
  const made = project({
    "kombustion.yaml": 'Types:\n  Shop::Port: "Integer[1, 1024]"\n',
    "types/net/ports.pp":
      "\uFEFF# Ports.\r\ntype Shop::Ports = Array[\r\n  Shop::Port, # each\r\n  1,\r\n]\r\ntype Shop::Any=Any\r\n",
    "types/notes.txt": "Not read.",
    "hiera.yaml": "version: 5\nhierarchy: [{name: Common, path: common.yaml}]\n",
    "data/common.yaml": "ports: [80, 8080]",
    "site.yml": play(`- !echo { msg: '{{ is_a [80] "Shop::Ports" }} {{ is_a "a.b" "Stdlib::Fqdn" }}' }`),
  });
  expect((await runEvents(made, "apply site.yml")).echoed).toEqual(["true true"]);
  expect(await made.fail(["call", "lookup", "--args", '["ports", "Shop::Ports"]'])).toMatch(
    /must be Shop::Port, and this Integer is not[\s\S]*Shop::Port is Integer\[1, 1024\]/,
  );
  expect((await isA(made, 1, "Shop::Prot")).stderr).toContain("Did you mean Shop::Port?");
  expect((await made.succeed("docs types")).stdout).toMatch(
    /^Shop::Port = Integer\[1, 1024\]$[\s\S]*^Stdlib::Fqdn = /m,
  );
  expect((await made.succeed("docs Stdlib::Port")).stdout).toBe("Stdlib::Port = Integer[0, 65535]\n");
});

test.each([
  [{ "kombustion.yaml": "Types:\n  Stdlib::Port: Integer\n" }, /Stdlib::Port is built in[\s\S]*kombustion\.yaml:2:3/],
  [{ "kombustion.yaml": "Types:\n  String: Integer\n" }, /kombustion\.yaml:2:3[\s\S]*as Acme::String/],
  [{ "kombustion.yaml": "Types:\n  A::B: !Call [lookup, b]\n" }, /Types takes no function calls/],
  [{ "types/a.pp": "type A::B = Array[\n  Strng]" }, /types\/a\.pp:2:3[\s\S]*Did you mean String/],
  [{ "types/a.pp": "class a {}" }, /expected the word type[\s\S]*types\/a\.pp:1:1/],
])("%j is refused", async (files, expected) => {
  const { code, stderr } = await isA(project(files), 1, "Stdlib::Port");
  expect([code, stderr]).toEqual([1, expect.stringMatching(expected)]);
});

test("validate checks aliases that nothing uses", async () => {
  const made = project({
    "kombustion.yaml": "Playbooks: { web: { Playbook: site.yml, Inventory: localhost } }\nTypes: { A::B: A::B }\n",
    "site.yml": play("- !echo { msg: a }"),
  });
  expect(await made.fail("validate")).toContain("A::B only refers to itself");
});

test("a plugin's aliases type its functions, parsers, modules and steps", async () => {
  const template = (port) => `Resources:\n  S: { Type: Acme::Site, Properties: { host: a.b, port: ${port} } }\n`;
  const piped = (port) =>
    `${template(8000)}Pipeline: [{ Step: s, Function: acme::keep, Input: { host: a, port: ${port} } }]\n`;
  const made = await withFunctions(PLUGIN, ["commands"], {
    "good.yaml": piped(8000),
    "bad.yaml": template(80),
    "bad-step.yaml": piped(80),
    "site.yml": play(
      '- !acme::listen { host: a, port: "{{ p }}", save: r }\n- !echo { msg: "{{ r.next }}" }',
      "vars: { p: 8000 }",
    ),
  });
  expect(await made.call("acme::next", 8000)).toBe(8001);
  expect(await made.refuse("acme::next", 80)).toContain("must be Acme::Port, and this Integer is not");
  expect(await made.refuse("acme::next", 8999)).toContain("not of its return type: it must be Acme::Port");
  await made.succeed("generate good.yaml --stdout");
  for (const file of ["bad.yaml", "bad-step.yaml"])
    expect(await made.fail(`generate ${file} --stdout`)).toContain("port must be Acme::Port");
  expect((await runEvents(made, "apply site.yml")).echoed).toEqual(["8001"]);
  made.write({ "later.yml": play("- !echo { msg: a }\n- !debug {}", "vars: { p: !Deferred [acme::next, 8000] }") });
  await made.succeed("plan later.yml");
  await made.succeed("schema");
  expect(made.read(".kombustion/schemas/template.json")).toContain('"maximum": 8999');
});

test("they follow the manifest's Alias, and the project cannot change what they mean", async () => {
  const made = await withFunctions(PLUGIN);
  made.write({
    "kombustion.yaml": manifest({ "Acme::Port": "String", "Shop::Ports": "Array[My::Port]" }, ", Alias: My"),
  });
  expect(await made.call("is_a", [8000], "Shop::Ports")).toBe(true);
  expect(await made.call("is_a", { host: "a", port: 8000 }, "My::Listener")).toBe(true);
  expect([await made.call("is_a", 8000, "Acme::Port"), await made.call("my::is", 8000, "Acme::Port")]).toEqual([
    false,
    true,
  ]);
  expect(await made.call("my::next", 8000)).toBe(8001);
  expect(await made.refuse("my::is", [], "Shop::Ports")).toContain("Shop::Ports is not a type");
  const { stdout } = await made.succeed("docs acme");
  expect(stdout).toContain("My::Listener = Struct[{host => Stdlib::Host, port => My::Port}]");
  expect(stdout).toContain("my::next(port: My::Port): My::Port");
  made.write({ "kombustion.yaml": manifest({ "Acme::Port": "String" }) });
  expect(await made.refuse("is_a", 1, "Acme::Port")).toContain("Acme::Port is declared twice");
  made.write({ "kombustion.yaml": manifest({}, ", Alias: Stdlib") });
  expect(await made.refuse("is_a", 1, "Stdlib::Listener")).toContain("Stdlib::Port, which exists already");
});

test("a plugin that names a project's alias does not load", async () => {
  const made = await withFunctions("");
  made.write({
    "kombustion.yaml": manifest({ "Shop::Port": "Integer" }),
    "acme.ts": 'export default { prefix: "Acme", types: { Ports: "Array[Shop::Port]" } };',
  });
  expect(await made.fail("docs acme")).toContain(
    "In types, Acme::Ports is not a valid type: Shop::Port is not a type.",
  );
});

test("an alias cannot be used to test a secret's content in the open", async () => {
  const made = await withFunctions("");
  made.write({ "kombustion.yaml": manifest({ "A::Guess": `Sensitive[Enum['${SECRET}']]` }) });
  expect(await made.call("is_a", call("lookup", "password"), "A::Guess")).toBe("Sensitive [value redacted]");
});

const FAULTY = { "kombustion.yaml": "Types:\n  A::B: Variant[Boolean, Strng]\n" };

test.for([
  [FAULTY, "!Call [is_a, 1, A::B]", "Strng is not a type"],
  [{ "types/b.pp": "type A::B = Strng" }, `"{{ is_a 1 'A::B' }} {{ is_a 2 'A::B' }}"`, "Strng is not a type"],
  [FAULTY, "!Call [is_a, 1, !Var type]", "Strng is not a type"],
  [{}, "!Call [lookup, port, Stdlib::Prot]", "Did you mean Stdlib::Port?"],
  [{}, "!Call [lookup, port, {value_type: Integr}]", "Did you mean Integer?"],
  [{}, `"{{ lookup 'port' 'Stdlib::Prot' }}"`, "Did you mean Stdlib::Port?"],
])("with %j, %s is refused before the first change", async ([files, msg, said]) => {
  const tasks = `- !directory {path: made}\n- !echo {msg: ${msg}}`;
  const made = project({ ...files, "site.yml": play(tasks, "vars: {type: A::B}") });
  for (const command of ["validate", "plan", "apply"])
    expect((await made.fail(`${command} site.yml`)).split(said), command).toHaveLength(2);
  expect(made.has("made")).toBe(false);
  expect(await made.fail("validate site.yml")).toMatch(/--> \S+:\d+/);
});

test("validate checks the aliases for a file that uses none, and a run does not read them", async () => {
  const made = project({ ...FAULTY, "site.yml": play("- !echo {msg: !Call [lookup, a, null, null, b]}") });
  expect(await made.fail("validate site.yml")).toContain("Strng is not a type");
  await made.succeed("apply site.yml");
});
