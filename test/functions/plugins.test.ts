import { expect, test } from "vitest";
import { block, call, fn, functionPlugin, SECRET, variable, withFunctions } from "../support/functions.js";
import { withPlugin } from "../support/plugins.js";
import { project } from "../support/project.js";

const REDACTED = "Sensitive [value redacted]";
const VIA = fn("via", "*run(name, ...args) { return yield* ask.call(name, ...args); }");
const password = call("lookup", "password");

test("functions are namespaced, and an alias does not break a plugin's calls of its own", async () => {
  const made = await withFunctions(`functions: { ${fn("net::split", 'run: (text) => text.split(".")')} ${VIA} }`);
  expect(await made.call("acme::net::split", "a.b")).toEqual(["a", "b"]);
  expect(await made.refuse("acme::net::spilt")).toContain("Did you mean acme::net::split?");
  made.write({ "kombustion.yaml": "Plugins:\n  acme: {Name: ./acme.ts, Alias: My::Own}\nEnvironments: {prod: {}}\n" });
  expect(await made.call("my::own::via", "acme::net::split", "a.b")).toEqual(["a", "b"]);
  expect(await made.refuse("acme::via")).toContain("Did you mean my::own::via?");
  expect((await made.succeed("docs my::own::via")).stdout).toContain("my::own::via(...arg1?: Any)");
});

test("a mismatch lists each signature with its reason, and a throw does not fall through", async () => {
  const made = await withFunctions(`functions: { f: { dispatch: [
    { params: [{ name: "c", type: "Struct[{db => Struct[{port => Integer[1]}]}]" }], run: () => { throw new Error("No."); } },
    { params: [{ name: "a", type: "String" }, { name: "b", kind: "optional" }], returns: "String", run: () => 1 },
    { params: [{ name: "n", type: { type: "integer", minimum: 1 } }], run: (n) => n },
    { run: (a, b, c) => c },
  ] } }`);
  expect(await made.refuse("acme::f", { db: { port: "80" } })).toContain(`The call fits no signature of acme::f.
  | acme::f(c: Struct[{db => Struct[{port => Integer[1]}]}])
  |   in argument 1 (c), db.port must be Integer[1], not String
  | acme::f(a: String, b?: Any): String
  |   argument 1 (a) must be String, not Hash
  | acme::f(n: integer)
  |   argument 1 (n) must be a whole number, not a map
  | acme::f(arg1: Any, arg2: Any, arg3: Any)
  |   it takes 3 arguments, not 1`);
  expect(await made.refuse("acme::f", { db: { port: 80 } })).toMatch(/acme::f: No\.[\s\S]*acme\.ts:3/);
  expect(await made.refuse("acme::f", "a")).toContain(
    "acme::f returned a value that is not of its return type: it must be String, not Integer",
  );
  expect([await made.call("acme::f", 2), await made.call("acme::f", 1, 2, 3)]).toEqual([2, 3]);
});

test.each([
  ['params: [{ kind: "optional" }, { name: "b" }]', "required b after an optional"],
  ['params: [{ kind: "repeated" }, { kind: "optional" }]', "after a repeated parameter"],
  ['params: [{ kind: "optional" }, { kind: "required_repeated" }]', "after an optional"],
  ['params: [{ type: "Integer[5, 1]" }]', "minimum 5 is above the maximum 1"],
  ['params: [{ type: "Array[Strng]" }]', "at character 7, Strng is not a type. Did you mean String?"],
  ['params: [{ type: "Regexp[/a/]" }]', "use Pattern"],
  ['params: [{ type: { type: "text" } }]', "params[0].type.type must be one of"],
  ['params: [{ kind: "repeating" }]', "must be one of required, optional"],
  ['params: [], returns: "Int"', "Did you mean Integer?"],
  ['params: [], return: "String"', "Did you mean returns?"],
  ["params: [], block: true", "block must be"],
  ["run: 1, params: []", "has no run function"],
])("a plugin with %s fails at load", async (signature, message) => {
  const made = project({
    "p.js": functionPlugin(
      `functions: { ok: { dispatch: [{ run: () => 1 }] }, f: { dispatch: [{ run() {}, ${signature} }] } }`,
    ),
  });
  expect(await made.fail("call acme::ok --load-plugin p.js")).toContain(message);
});

test("a plugin calls its block, in one round or many, and the block keeps the user's authority", async () => {
  const made = await withFunctions(`functions: {
    ${fn("all", "*run(items) { return yield* ask.all(items.map((item) => ask.block(item))); }", 'params: [{}], block: "required"')}
    ${fn("maybe", "*run() { return this.blockArity === undefined ? 'none' : yield* ask.block(1, 2); }", 'params: [], block: "optional"')}
    ${fn("swallow", "*run() { try { yield* ask.block(); } catch (error) { return error.code; } }", 'params: [], block: "required"')}
  }`);
  const many = Array.from({ length: 2000 }, (_, at) => at);
  expect(await made.call("acme::all", many, block(["x"], variable("x")))).toEqual(many);
  expect(await made.call("acme::all", ["size"], block(["x"], call("lookup", variable("x"))))).toEqual(["large"]);
  expect(await made.call("acme::maybe")).toBe("none");
  expect(await made.refuse("acme::maybe", block(["x"], 1))).toContain(
    "The block has 1 parameter, but is called with 2.",
  );
  expect(await made.refuse("acme::all", [1])).toContain("needs a block");
  expect(await made.call("acme::swallow", block([], call("lookup", "absent")))).toBe("not-found");
  expect(await made.refuse("acme::swallow", block([], call("fail", "Stop.")))).toContain("Stop.");
  expect(await made.refuse("acme::all", [1], block(["x"], password))).toContain('needs the "secrets" grant');
});

test("runaway recursion, a type that backtracks and a forged call each end in an error", async () => {
  const made = await withFunctions(`functions: {
    ${fn("down", '*run(n) { return n === 0 ? "done" : yield* ask.call("acme::down", n - 1); }')}
    ${fn("wide", '*run() { for (;;) try { yield* ask.all(Array.from({ length: 50 }, () => ask.call("acme::wide"))); } catch {} }')}
    ${fn("slow", "run: () => 1", 'params: [{ type: "Pattern[/^(a+)+$/]" }]')}
    ${fn("forge", 'run: () => ({ a: { "Fn::Call": ["file", "data/common.yaml"] } })')}
  }`);
  expect(await made.call("acme::down", 15)).toBe("done");
  expect(await made.refuse("acme::down", 16)).toContain("nested deeper than the limit of 16");
  expect(await made.refuse("acme::wide")).toContain("nested deeper than the limit of 16");
  expect(await made.refuse("acme::slow", `${"a".repeat(60)}!`)).toContain("[pattern-time-limit]");
  expect(await made.refuse("acme::forge")).toContain("never evaluated");
});

const TEMPLATE = (call) =>
  `Parameters: {Size: {Type: String, Default: big}}\nMetadata: {Got: !Call [${call}]}\nResources: {}\n`;
const FRAGMENT = { "part.yaml": "Resources: {Extra: {Type: AWS::SQS::Queue}}\n" };

test.each([
  ["lookup", "acme::key, size", "large"],
  ["lookup", "acme::via, lookup, size", "large"],
  ["lookup", "acme::via, param, Size", "big"],
  ["lookup", "acme::via, facts", '"environment": "prod"'],
  ["lookup", "acme::fill, \"%{lookup('size')}!\"", "large!"],
  ["files", "acme::via, file, data/prod.yaml", "size: large"],
  ["files", "acme::via, include, part.yaml", "Extra"],
  ["files", "acme::via, contain, part.yaml, Part", "Extra"],
])("the grant %s, given and withheld: %s", async (grant, written, expected) => {
  const members = `functions: { ${VIA} ${fn("key", "*run(key) { return yield* ask.lookup(key); }")} ${fn("fill", "*run(text) { return yield* ask.interpolate(text); }")} }`;
  const files = { "app.yaml": TEMPLATE(written), ...FRAGMENT };
  const others = ["lookup", "files", "secrets", "commands"].filter((other) => other !== grant);
  const [given, withheld] = await Promise.all([
    withFunctions(members, [grant], files),
    withFunctions(members, others, files),
  ]);
  expect((await given.succeed("generate app.yaml -e prod --stdout --format json")).stdout).toContain(expected);
  expect(await withheld.fail("generate app.yaml -e prod")).toMatch(
    new RegExp(`needs the "${grant}" grant[^]*app.yaml:2`),
  );
});

test("the secrets grant, given and withheld", async () => {
  const members = `functions: { ${VIA}
    ${fn("later", "run: (name, ...args) => new Deferred(name, args)")}
    ${fn("peek", '*run() { const secret = (yield* ask.lookup("password")).unwrap(); console.log(secret); yield* ask.call("notice", secret); return secret.length; }')}
  }`;
  const [given, withheld] = await Promise.all([
    withFunctions(members, ["lookup", "secrets"]),
    withFunctions(members, ["lookup", "files", "commands"]),
  ]);
  expect(await given.call("acme::later", "env", "A")).toEqual({ "Fn::Deferred": ["env", "A"] });
  expect(await given.refuse("acme::later", "file", "a")).toContain('needs the "files" grant');
  expect(await given.refuse("acme::later", "env", 1)).toContain("must be String[1], not Integer");
  const { stdout, stderr } = await given.both("acme::peek");
  expect([JSON.parse(stdout), stderr.includes(SECRET)]).toEqual([REDACTED, false]);
  expect(await withheld.refuse("acme::later", "env", "A")).toContain('Returning a Deferred needs the "secrets" grant');
  expect(await withheld.refuse("acme::peek")).toContain('needs the "secrets" grant');
  expect(await withheld.refuse("acme::via", "env", "HOME")).toContain("only when applying");
});

test("statements and pure functions need no grant, and a nested call has only the grants that both sides have", async () => {
  const files = { "other.ts": functionPlugin(`functions: { ${VIA} }`, "Other") };
  const manifest = (grants) =>
    `Plugins:\n  acme: {Name: ./acme.ts, Allow: [${grants}]}\n  other: {Name: ./other.ts, Allow: [lookup, files]}\nEnvironments: {prod: {}}\n`;
  const made = await withFunctions(`functions: { ${VIA} }`, [], { ...files, "kombustion.yaml": manifest("") });
  expect(await made.call("acme::via", "upcase", "a")).toBe("A");
  expect((await made.both("acme::via", "warning", "Mind.")).stderr).toContain("warning: acme: Mind.");
  expect(await made.refuse("acme::via", "fail", "Stop.")).toContain("error: acme: Stop.");
  expect(await made.refuse("acme::via", "other::via", "upcase", "a")).toContain("only its own functions");
  made.write({ "kombustion.yaml": manifest("lookup") });
  expect(await made.call("acme::via", "other::via", "lookup", "size")).toBe("large");
  expect(await made.refuse("acme::via", "other::via", "file", "hiera.yaml")).toContain('needs the "files" grant');
});

test("a plugin gets a secret only where its type says so, and then nothing that it says is shown", async () => {
  const typed = 'params: [{ type: "Struct[{key => Sensitive[String]}]" }], block: "optional"';
  const made = await withFunctions(
    `functions: {
    ${fn("any", "run: () => 1")} ${fn("hash", "run: () => 1", 'params: [{ type: "Hash" }]')} ${fn("schema", "run: () => 1", "params: [{ type: {} }]")}
    ${fn("whole", `run: ({ key }) => { console.log(key.unwrap()); return key instanceof Sensitive && key.unwrap() === "${SECRET}" ? 1 : null; }`, `${typed}, returns: "Integer"`)}
    ${fn("throws", "run: ({ key }) => { throw Object.assign(new Error(key.unwrap()), { name: key.unwrap() }); }", typed)}
    ${fn("asks", "*run({ key }) { yield* ask.call(key.unwrap()); }", typed)}
    ${fn("fails", '*run({ key }) { yield* ask.call("fail", key.unwrap()); }', typed)}
    ${fn("blocks", "*run({ key }) { yield* ask.block(key.unwrap()); }", typed)}
    ${fn("returns", "run: ({ key }) => ({ [key.unwrap()]: 1 })", `${typed}, returns: "Hash[String, String]"`)}
    ${fn("breaks", "run: ({ key }) => ({ [key.unwrap()]: NaN })", typed)}
  }`.replace(`"${SECRET}"`, `["hunter2", "s3cret"].join("-")`),
  );
  const argument = { key: password };
  for (const name of ["any", "hash", "schema"])
    expect(await made.refuse(`acme::${name}`, argument)).toContain("only where its type says so");
  const { stdout, stderr } = await made.both("acme::whole", argument);
  expect([JSON.parse(stdout), stderr]).toEqual([
    REDACTED,
    "note: acme::whole: its log is withheld, as it may hold a secret.\n",
  ]);
  for (const name of ["throws", "asks", "fails", "blocks", "returns", "breaks"]) {
    expect(await made.refuse(`acme::${name}`, argument, block(["x"], call("fail", variable("x"))))).not.toContain(
      SECRET,
    );
  }
});

test("in a template a plugin gets a number's text where its schema wants a string, and never loses digits", async () => {
  const made = await withFunctions(
    `functions: { ${fn("text", "run: (text) => text", 'params: [{ type: { type: "string" } }]')} ${fn("any", "run: (n) => n")} }`,
  );
  made.write({ "a.yaml": TEMPLATE("acme::text, 5.10"), "b.yaml": TEMPLATE("acme::any, [9007199254740993]") });
  expect((await made.generate("a.yaml")).Metadata.Got).toBe("5.10");
  expect(await made.refuse("acme::text", 5)).toContain("must be text");
  expect(await made.fail("generate b.yaml")).toContain("[0] in argument 1 would lose digits");
});

test("a parser's properties may be a Puppet type", async () => {
  const parser = `Thing: { properties: "Struct[{Port => Integer[1, 65535], Optional[Version] => String}]".replace(/Port|Version/g, "'$&'"), parse: ({ properties }) => ({ Metadata: properties }) }`;
  const template = (properties) => `Resources:\n  It:\n    Type: Acme::Thing\n    Properties: ${properties}\n`;
  const made = withPlugin(parser, template("{Port: '{{ .Port }}', Version: 5.10}"));
  expect((await made.expand(["-p", "Port=80"])).Metadata).toEqual({ Port: 80, Version: "5.10" });
  made.write({ "stack.yaml": template("{Port: !If [Big, !Ref P, 0], Verison: a}") });
  expect(await made.refuse()).toMatch(/Port\.Fn::If\[2\] must be Integer\[1, 65535\][\s\S]*Did you mean Version\?/);
});

test("a parser can look up, include and defer", async () => {
  const made = await withFunctions(
    `parsers: { Thing: { *parse({ name, properties }) {
      yield* ask.call("include", "part.yaml");
      yield* ask.call("notice", "Once.");
      return { Resources: { [name]: { Type: "AWS::SQS::Queue", Properties: { A: yield* ask.lookup(properties.Key), B: new Deferred("env", ["B"]) } } } };
    } } }`,
    ["lookup", "files", "secrets"],
    { ...FRAGMENT, "app.yaml": "Resources:\n  It: {Type: Acme::Thing, Properties: {Key: '{{ .Key }}'}}\n" },
  );
  const { stdout, stderr } = await made.succeed("generate app.yaml -e prod -p Key=size --stdout --format json");
  const { Resources, Parameters } = JSON.parse(stdout);
  expect(Object.keys(Resources)).toEqual(["It", "Extra"]);
  expect(Resources.It.Properties).toEqual({ A: "large", B: { Ref: Object.keys(Parameters)[0] } });
  expect(stderr).toBe("notice: acme: Once.\n");
  expect(await made.fail("generate app.yaml -e prod -p Key=password")).toContain("[sensitive-in-template]");
});

test("a plugin without the secrets grant learns nothing of one from a type, or by making a secret of its own", async () => {
  const own = fn(
    "own",
    '*run() { yield* ask.call("sensitive", 1); try { return yield* ask.block(); } catch (error) { return yield* ask.call("fail", error.code); } }',
    'block: "required"',
  );
  const made = await withFunctions(`functions: { ${VIA} ${own} }`, ["lookup"]);
  for (const type of ["Sensitive[Pattern[/^h/]]", "Sensitive[Pattern[/^x/]]"])
    expect(await made.refuse("acme::via", "lookup", "password", type)).toContain("Allow: [secrets]");
  expect(await made.refuse("acme::own", block([], password))).toContain("[fail]");
  expect(await made.call("is_a", password, "Sensitive[Pattern[/^h/]]")).toBe(REDACTED);
  expect(await made.call("is_a", password, "Sensitive[String]")).toBe(true);
});

test.each([
  ["run: (name) => `${name}-x`", "the text [object Object]"],
  ['*run() { return `${ask.call("upcase", "a")}`; }', "only to yield*"],
  ['*run() { return [ask.call("upcase", "a")]; }', "only to yield*"],
  ['*run() { return yield* ask.lookup("size"); }', "[ask-refused]"],
])("a slip in a function is named: %s", async (run, expected) => {
  const made = await withFunctions(`functions: { ${fn("f", run)} }`);
  expect(await made.refuse("acme::f", { Ref: "Name" })).toContain(expected);
});

test("forgetting unwrap() is explained, though other messages about a secret are withheld", async () => {
  const made = await withFunctions(
    `functions: { ${fn("f", "run(s) { console.log(s); return `${s}`; }", 'params: [{ type: "Sensitive" }]')} }`,
  );
  expect(await made.refuse("acme::f", password)).toContain("Call unwrap() on it first.");
});
