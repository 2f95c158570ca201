import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fn, HIERA, SECRET, withFunctions } from "../support/functions.js";
import { QUEUE, withPlugin } from "../support/plugins.js";
import { project, ROOT } from "../support/project.js";

const Q = "{Type: AWS::SQS::Queue}";
const metadata = (body) => `Resources: {}\nMetadata:\n${body}`;
const expand = (template, flags = "", files = {}) =>
  project({ "app.yaml": template, ...files }).generate(`app.yaml ${flags}`.trim());
const refuse = (template, flags = "", files = {}) =>
  project({ "app.yaml": template, ...files }).fail(`generate app.yaml ${flags}`.trim());

test("the example builds each environment's subnets from its data", async () => {
  const subnets = async (environment) => {
    const cwd = join(ROOT, "examples/hiera");
    const { Resources } = await project().generate(`network.yaml -e ${environment}`, { cwd });
    expect((await project().succeed(`validate network.yaml -e ${environment}`, { cwd })).stderr).toBe(
      "No errors in 1 template.\n",
    );
    return Object.values(Resources).flatMap(({ Type, Properties }) =>
      Type === "AWS::EC2::Subnet" ? [`${Properties.AvailabilityZone["Fn::Select"][0]} ${Properties.CidrBlock}`] : [],
    );
  };
  expect(await Promise.all([subnets("staging"), subnets("production")])).toEqual([
    ["0 10.1.0.0/20", "1 10.1.16.0/20"],
    ["0 10.0.0.0/20", "1 10.0.16.0/20", "2 10.0.32.0/20"],
  ]);
});

test("a block builds resources, plugin types among them, and its variables fill keys, names and Fn::Sub", async () => {
  const made = withPlugin(
    QUEUE,
    `Resources:
  First: ${Q}
  <<: !Call
    - map
    - [{name: a-1, tries: 2}]
    - !Block
      Params: [job]
      Body:
        Q&{job.name}: {Type: Acme::Queue, Properties: {Retries: !Var job.tries}}
        T&{job.name}:
          Type: AWS::SNS::Topic
          DependsOn: Q&{job.name}
          Properties: {A: !Sub "\${job.name}", B: !Sub "\${AWS::Region}-\${Q&{job.name}.DeadArn}", C: !Ref "Q&{job.name}", D: "\${job.name}"}
  Last: ${Q}
`,
  );
  const { Resources } = await made.expand();
  expect(Object.keys(Resources)).toEqual(["First", "Qa1", "Qa1Dead", "Ta1", "Last"]);
  expect(Resources.Ta1).toMatchObject({
    DependsOn: ["Qa1", "Qa1Dead"],
    Properties: { A: "a-1", C: { Ref: "Qa1" }, D: "${job.name}" },
  });
  expect(JSON.stringify(Resources.Ta1.Properties.B)).toContain("Qa1Dead");
});

test.each([
  `!Call [reduce, [A, B], {}, !Block {Params: [all, n], Body: !Call [merge, !Var all, !Call [prefix, {Q: ${Q}}, !Var n]]}]`,
  `!Call [map, [A, B], !Block {Params: [n], Body: [!Call [sprintf, "%sQ", !Var n], ${Q}]}]`,
  `{"Fn::Call": [map, [A, B], {"Fn::Block": {Params: [n], Body: {"\${n}Q": ${Q}}}}]}`,
])("Resources: %s", async (call) => {
  expect(Object.keys((await expand(`Resources: ${call}\n`)).Resources)).toEqual(["AQ", "BQ"]);
});

test("all of a file's faulty calls are reported in one run, each at its line", async () => {
  const said = await refuse(
    metadata(`  A: !Call [upcase, !Ref Name]
  B: !Call [join, [a, !GetAtt Q.Arn]]
  C: !Call [map, !Ref List, !Block {Params: [x], Body: 1}]
  D: !Call
    - map
    - [1]
    - !Block
      Params: [x]
      Body: !Call [keys, !Var x]
  E: !Var x
  F: {<<: !Call [upcase, a], b: 1}
  G: {<<: !Call [merge, {b: 1}], b: 1}
  H: !Call {a: 1}
  Fine: !Call [concat, [!Ref A], !Call [pick, !Ref B]]
`),
  );
  expect(
    [...said.matchAll(/\[([\w-]+)\]\n {2}--> app\.yaml:(\d+)/g)].map(([, code, line]) => `${line} ${code}`),
  ).toEqual([
    "3 intrinsic-argument",
    "4 intrinsic-argument",
    "5 intrinsic-argument",
    "11 wrong-arguments",
    "12 unknown-variable",
    "13 bad-expression",
    "14 duplicate-key",
    "15 bad-expression",
  ]);
  expect(await refuse(metadata("  <<: [!Call [merge], !Call [merge]]\n"))).toContain("Only one call can be merged");
  expect(await refuse(metadata(`  A: !Call [parsejson, '{"Fn::Call": ["fail"]}']\n`))).toContain("never evaluated");
});

test("param gives what is supplied, else the default, by the parameter's type", async () => {
  const declared =
    "Parameters:\n  N: {Type: Number, Default: 2}\n  L: {Type: CommaDelimitedList}\n  S: {Type: String, Default: 5.10}\n";
  const template =
    declared + metadata("  All: !Call [map, [N, L, S, Free], !Block {Params: [p], Body: !Call [param, !Var p]}]\n");
  expect((await expand(template, "-p L=a,b -p Free=!Call")).Metadata.All).toEqual([2, ["a", "b"], "5.10", "!Call"]);
  expect(await refuse(template)).toContain("param: the parameter has no value (L)");
});

test("the facts are environment, region and stack", async () => {
  const files = { "kombustion.yaml": "Name: Shop\nRegion: eu-west-1\nEnvironments: {prod: {Region: us-east-1}}\n" };
  const facts = async (flags) => (await expand(metadata("  <<: !Call [facts]\n"), flags, files)).Metadata;
  expect(await facts("-e prod")).toEqual({ environment: "prod", region: "us-east-1", stack: "Shop-app-prod" });
  expect(await facts("-r ap-south-1 --stack-name Mine")).toEqual({ region: "ap-south-1", stack: "Mine" });
});

test("file reads beside the template or from the root, and never outside the project", async () => {
  const made = project({ "stacks/a.sh": "a\r\n", "b.txt": "b", "../outside.txt": SECRET });
  symlinkSync(made.path("../outside.txt"), made.path("link.txt"));
  const reading = (path) => made.write({ "stacks/app.yaml": metadata(`  A: !Call [file, "${path}"]\n`) });
  for (const [path, text] of [
    ["a.sh", "a\n"],
    ["b.txt", "b"],
    ["../b.txt", "b"],
  ])
    expect((await reading(path).generate("stacks/app.yaml")).Metadata.A).toBe(text);
  for (const path of ["../../outside.txt", "../../absent", made.path("../outside.txt"), "link.txt"]) {
    expect(await reading(path).fail("generate stacks/app.yaml")).toContain("[outside-project]");
  }
});

test("include merges a fragment once, and reports cycles and clashes", async () => {
  const including = (...names) => `Statements:\n${names.map((name) => `  - !Call [include, ${name}.yaml]\n`).join("")}`;
  const size = "Parameters: {Size: {Type: String, Default: s}}\n";
  const made = project({
    "app.yaml": `${including("parts/a", "parts/b", "./parts/a")}Description: Mine\nMetadata: {Size: !Call [param, Size]}\n`,
    "parts/a.yaml": `${including("shared")}Description: A\nResources: {A: ${Q}}\n${size}`,
    "parts/b.yaml": `${including("shared")}Resources: {"B{{ .N }}": ${Q}}\nTransform: AWS::LanguageExtensions\n${size}`,
    "parts/shared.yaml": `Statements: [!Call [notice, Shared, 1]]\nResources: {Shared: ${Q}}\n`,
  });
  const { stdout, stderr } = await made.succeed("generate app.yaml -p N=2 --stdout --format json");
  const { Resources, ...rest } = JSON.parse(stdout);
  expect([Object.keys(Resources), stderr]).toEqual([["A", "Shared", "B2"], "notice: Shared 1\n"]);
  expect(rest).toEqual({
    Description: "Mine",
    Metadata: { Size: "s" },
    Parameters: { Size: { Type: "String", Default: "s" } },
    Transform: "AWS::LanguageExtensions",
  });
  expect(await made.write({ "parts/shared.yaml": including("a") }).fail("generate app.yaml")).toMatch(
    /parts\/a\.yaml -> parts\/shared\.yaml -> parts\/a\.yaml[\s\S]*parts\/shared\.yaml:2/,
  );
  expect(await made.write({ "parts/shared.yaml": `Resources: {A: ${Q}}` }).fail("generate app.yaml")).toContain(
    "Resources.A is defined twice: in parts/a.yaml and in parts/shared.yaml",
  );
});

test("DependsOn a contained fragment waits for all that it became", async () => {
  const made = withPlugin(
    QUEUE,
    `Statements: [!Call [contain, part.yaml, Part]]
Resources:
  After: {Type: AWS::SQS::Queue, DependsOn: Part}
  AlsoIf: {Type: AWS::SQS::Queue, DependsOn: [After, Part], Condition: Big}
`,
  ).write({
    "part.yaml": `Statements: [!Call [include, inner.yaml]]
Resources:
  Jobs: {Type: Acme::Queue}
  Maybe: {Type: AWS::SQS::Queue, Condition: Big}
  Fn::ForEach::Some: [N, ["1"], {"Loop\${N}": ${Q}}]
`,
    "inner.yaml": `Resources: {Inner: ${Q}}`,
  });
  const { After, AlsoIf } = (await made.expand()).Resources;
  expect(After.DependsOn).toEqual(["Jobs", "JobsDead", "Loop1", "Inner"]);
  expect(AlsoIf.DependsOn).toEqual(["After", "Jobs", "JobsDead", "Maybe", "Loop1", "Inner"]);
  expect(
    await made.write({ "inner.yaml": "Resources: {Inner: {Type: AWS::SQS::Queue, DependsOn: Part}}" }).refuse(),
  ).toContain("Inner is part of Part");
});

test("statements speak in order, fail stops the run, and Statements never reaches the output", async () => {
  const template = (last) =>
    `Statements:\n  - !Call [each, [a, b], !Block {Params: [x], Body: !Call [notice, !Var x]}]\n  - ${last}\nResources: {}\n`;
  const made = project({ "app.yaml": template("!Call [warning, Careful, [1]]") });
  expect(await made.succeed("generate app.yaml --stdout")).toMatchObject({
    stdout: "Resources: {}\n",
    stderr: expect.stringMatching(/^notice: a\nnotice: b\nwarning: Careful \[1\] [\s\S]*app.yaml:3/),
  });
  expect(await made.write({ "app.yaml": template("!Call [fail, Not here.]") }).fail("generate app.yaml")).toMatch(
    /error: Not here\. \[fail\]\n.*app.yaml:3/,
  );
  expect(made.has("compiled")).toBe(false);
  expect(await refuse(template("include a.yaml"))).toContain("A statement must be a call.");
});

test("output and messages are the same on any number of workers", async () => {
  const slow = fn(
    "slow",
    '*run(n) { for (let i = 0; i < (20 - n) * 20000; i++); yield* ask.call("notice", n); yield* ask.call("include", "p" + n + ".yaml"); return n; }',
  );
  const numbers = Array.from({ length: 12 }, (_, at) => at);
  const parts = Object.fromEntries(numbers.map((n) => [`p${n}.yaml`, `Resources: {Q${n}: ${Q}}`]));
  const made = await withFunctions(`functions: { ${slow} }`, ["files"], {
    ...parts,
    "app.yaml": metadata(numbers.map((n) => `  K${n}: !Call [acme::slow, ${n}]\n`).join("")),
  });
  const [one, four] = await Promise.all(
    ["1", "4"].map((KOMBUSTION_WORKERS) => made.succeed("generate app.yaml --stdout", { env: { KOMBUSTION_WORKERS } })),
  );
  expect(four).toEqual(one);
  expect(one.stderr).toBe(numbers.map((n) => `notice: acme: ${n}\n`).join(""));
  expect(one.stdout.match(/(?<=Q)\d+/g)).toEqual(numbers.map(String));
});

test.each([
  ["  A: !Call [lookup, password]\n", "[sensitive-in-template]"],
  ['  A: !Sub ["${x}", {x: !Call [upcase, !Call [lookup, password]]}]\n', "[sensitive-in-template]"],
  ["  A: !Call [param, Hidden]\n", "[sensitive-in-template]"],
  ['  A: !Call [map, [!Call [lookup, password]], !Block {Params: [x], Body: !Sub "${x}"}]\n', "[bad-variable]"],
  ['  A: !Call [map, [!Call [lookup, password]], !Block {Params: [x], Body: {"${x}": 1}}]\n', "[bad-variable]"],
  ["  A: !Call [notice, !Call [param, Late]]\n  B: !Call [include, late.yaml]\n", "[secret-placeholder]"],
  ["  A: '{{ .FromData }}'\n", "[secret-placeholder]"],
])("a secret cannot reach a template's body: %s", async (body, code) => {
  const files = {
    ...HIERA,
    "late.yaml": "Parameters: {Late: {Type: String, NoEcho: true}}",
    "kombustion.yaml": "Environments:\n  prod:\n    Parameters: {FromData: !Call [lookup, password]}\n",
  };
  const said = await refuse(
    `Parameters: {Hidden: {Type: String, NoEcho: true}}\n${metadata(body)}`,
    `-e prod -p Hidden=${SECRET} -p Late=${SECRET} --verbose`,
    files,
  );
  expect([said.includes(code), said.includes(SECRET)], said).toEqual([true, false]);
});

test("the manifest takes calls, for the chosen environment only, but none under Plugins", async () => {
  const manifest = `Name: !Call [upcase, shop]
Environments:
  prod:
    Region: !Call [join, [eu, west, 1], "-"]
    Parameters:
      Size: !Call [lookup, size]
      Facts: !Call [values, !Call [facts]]
      Password: !Call [lookup, password]
      Unused: !Call [fail]
  other:
    Parameters: {Size: !Call [fail]}
`;
  const made = project({
    ...HIERA,
    "kombustion.yaml": manifest,
    "app.yaml": `Parameters: {Size: &text {Type: String}, Facts: *text, Password: {Type: String, NoEcho: true}, Unused: *text}
${metadata("  A: '{{ .Size }} {{ .Unused }}'\n")}`,
  });
  await made.succeed("generate app.yaml -e prod -p Unused=given -w");
  expect(made.read("compiled/app.yaml")).toContain("A: large given");
  expect(JSON.parse(made.read("compiled/app-params.json"))).toEqual([
    { ParameterKey: "Size", ParameterValue: "large" },
    { ParameterKey: "Facts", ParameterValue: "prod,eu-west-1,SHOP-app-prod" },
    { ParameterKey: "Password", UsePreviousValue: true },
    { ParameterKey: "Unused", ParameterValue: "given" },
  ]);
  await made.succeed("lock");
  expect(await made.write({ "kombustion.yaml": "Plugins:\n  a: {Name: !Call [upcase, a]}\n" }).fail("lock")).toMatch(
    /Plugins takes no function calls[\s\S]*kombustion.yaml:2/,
  );
  expect(
    await made.write({ "kombustion.yaml": "Tags: {A: !Deferred [env, A]}\n" }).fail("generate app.yaml"),
  ).toContain("Tags.A cannot be Deferred");
});

test("a block's variables fill the names in Fn::If and Fn::FindInMap", async () => {
  const body = '[!If ["Is${n}", "${n}", 2], !FindInMap [M, "${n}", k]]';
  expect((await expand(metadata(`  a: !Call [map, [X], !Block {Params: [n], Body: ${body}}]`))).Metadata.a).toEqual([
    [{ "Fn::If": ["IsX", "${n}", 2] }, { "Fn::FindInMap": ["M", "X", "k"] }],
  ]);
});

test.each([
  [`Resources: !Call [map, [a], !Block {Params: [n], Body: {"Q\${m}": ${Q}}}]`, "The name Q${m} has a variable"],
  [metadata("  a: !Call [get, {b: !Ref X}, b.c, 1]"), "leads inside an intrinsic"],
  [metadata("  a: !Call [jion, []]"), "Did you mean join?"],
  [metadata("  a: !Call [map, [1], {Params: [x], Body: 1}]"), "A block needs its tag"],
  [metadata("  a: !Call [lookup, size, small]"), "A default is the fourth argument"],
  [metadata("  a: !Call [lookup, size, null, {strategy: !Call [sensitive, deep]}]"), "cannot be Sensitive"],
])("a slip is named: %s", async (template, expected) => {
  expect(await refuse(template)).toContain(expected);
});

test.each([
  ['!Call [map, [1, 2], !Block {Params: [n], Body: {b: "x-${n}"}}]', "Put !Sub before the text."],
  ["!Defered [env, A]", "Did you mean !Deferred?"],
  ["!Lookup size", "Did you mean !Call [lookup, …]?"],
])("what is probably a slip warns once: %s", async (value, expected) => {
  const { stderr } = await project({ "app.yaml": metadata(`  a: ${value}`) }).succeed("generate app.yaml");
  expect(stderr.split(expected)).toHaveLength(2);
});

test("no call sees a parameter whose NoEcho could not be worked out", async () => {
  const template =
    "Parameters: {P: {Type: String, NoEcho: !Call [lookup, absent]}}\nStatements: [!Call [notice, !Call [param, P]]]\nResources: {}";
  expect(await refuse(template, `-p P=${SECRET}`)).not.toContain(SECRET);
});

test("a working directory above the manifest does not widen the project", async () => {
  const files = {
    "p/kombustion.yaml": "Name: P",
    "p/app.yaml": metadata("  a: !Call [file, ../private]"),
    private: "x",
  };
  expect(await project(files).fail("generate p/app.yaml --manifest-file p/kombustion.yaml")).toContain(
    "outside the project",
  );
});
