import { hostname } from "node:os";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { fn, functionPlugin, HIERA, SECRET } from "../support/functions.js";
import { project } from "../support/project.js";
import { serve } from "../support/registry.js";
import { APPLY, change, NO_CHANGES, PLAN, Refusal, scripted } from "../support/scripted-aws.js";

const using = (value) => `Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: ${value}\n`;
const declaring = (declaration = "NoEcho: true") =>
  `Parameters:\n  Password: {Type: String, ${declaration}}\n${using("!Ref Password")}`;
const supplying = (value, more = "") => `${more}Environments:\n  prod:\n    Parameters:\n      Password: ${value}\n`;
const PROD = " -e prod --stack-name app --verbose";
const env = { TOKEN: SECRET };
const lastSent = (aws) => aws.sent("CreateChangeSet").at(-1);

/** What applying sends for one Deferred in a template. */
async function applied(deferred, files = {}) {
  const { aws, made } = await scripted({ "app.yaml": using(`!Deferred ${deferred}`), ...files });
  if (files["kombustion.yaml"]) await made.succeed("lock");
  const { stdout, stderr } = await made.run(`${APPLY} --verbose`, { env });
  expect(stdout + stderr).not.toContain(SECRET);
  return { value: lastSent(aws)?.Parameters[0].ParameterValue, stderr, made, aws };
}

test("a Deferred in a template becomes a NoEcho parameter with a lasting name, and only apply runs it", async () => {
  let requests = 0;
  const { url } = await serve((_, response) => response.end(`${SECRET} é\n`, () => requests++));
  const deferred = `!Deferred [read_url, "${url}secret"]`;
  const { aws, made } = await scripted({
    "app.yaml": `${using(deferred)}      Other: !Sub ["x\${p}", {p: ${deferred}}]\n`,
  });
  const { Parameters, Resources } = await made.generate("app.yaml");
  const [name] = Object.keys(Parameters);
  expect(Parameters).toEqual({ [name]: expect.objectContaining({ Type: "String", NoEcho: true }) });
  expect(Resources.Jobs.Properties).toEqual({
    QueueName: { Ref: name },
    Other: { "Fn::Sub": ["x${p}", { p: { Ref: name } }] },
  });
  expect((await made.succeed(PLAN)).stdout).toContain(`${name}: known at apply  [from template, by read_url]`);
  expect([lastSent(aws).Parameters, requests]).toEqual([[{ ParameterKey: name, ParameterValue: "known-at-apply" }], 0]);
  const { stdout, stderr } = await made.succeed(`${APPLY} --json --save-template sent.json`);
  expect([lastSent(aws).Parameters, requests]).toEqual([[{ ParameterKey: name, ParameterValue: `${SECRET} é\n` }], 1]);
  expect(stdout + stderr + made.read("sent.json")).not.toContain(SECRET);
});

test("the name of a Deferred's parameter is the same in every release", async () => {
  const { Parameters } = await project({ "app.yaml": using("!Deferred [env, TOKEN]") }).generate("app.yaml");
  expect(Object.keys(Parameters)).toEqual(["DeferredEnve2340e6055dd"]);
});

test("plan keeps a deployed value, and otherwise sends a placeholder that no constraint refuses", async () => {
  const { aws, made } = await scripted({
    "app.yaml": declaring("NoEcho: true, AllowedPattern: '[0-9]{40}'"),
    "kombustion.yaml": supplying("!Deferred [env, TOKEN]"),
  });
  await made.succeed(PLAN + PROD);
  expect(JSON.parse(lastSent(aws).TemplateBody).Parameters.Password).toEqual({ Type: "String", NoEcho: true });
  aws.deploy("CREATE_COMPLETE", { Parameters: [{ ParameterKey: "Password", ParameterValue: "****" }] }).changeSet =
    NO_CHANGES;
  expect((await made.succeed(`${PLAN + PROD} --exit-code`)).stdout).toContain("Password: **** -> known at apply");
  expect(lastSent(aws)).toMatchObject({
    Parameters: [{ ParameterKey: "Password", UsePreviousValue: "true" }],
    TemplateBody: expect.stringContaining("AllowedPattern"),
  });
  await made.succeed(`${APPLY + PROD} -p Password=${"7".repeat(40)}`);
  expect(lastSent(aws).Parameters[0].ParameterValue).toBe("7".repeat(40));
});

test.each(["!Deferred [env, TOKEN]", "!Call [sensitive, !Deferred [env, TOKEN]]", "!Call [lookup, password]"])(
  "%s reaches its parameter whole, and is masked when AWS repeats it",
  async (value) => {
    const { aws, made } = await scripted({ ...HIERA, "app.yaml": declaring(), "kombustion.yaml": supplying(value) });
    aws.hooks.CreateChangeSet = () => {
      throw new Refusal("ValidationError", `Value ${SECRET} is bad`);
    };
    const said = await made.fail(APPLY + PROD, { env });
    expect([lastSent(aws).Parameters[0].ParameterValue, said.includes("Value **** is bad")]).toEqual([SECRET, true]);
  },
);

test("a Deferred that fails stops apply before anything is changed", async () => {
  const { aws, made } = await scripted({
    "app.yaml": declaring(),
    "kombustion.yaml": supplying("!Deferred [env, ABSENT]"),
  });
  aws.deploy("ROLLBACK_COMPLETE");
  expect(await made.fail(APPLY + PROD)).toMatch(/env: the variable is not set \(ABSENT\)[\s\S]*kombustion.yaml:4/);
  expect(aws.mutations).toEqual([]);
});

test.each([
  [declaring("Default: a"), /so it must be NoEcho[\s\S]*app.yaml:2/],
  [
    `${declaring()}Outputs:\n  A: {Value: !Sub "x\${Password}"}\n`,
    /Outputs.A.Value uses the parameter Password[\s\S]*app.yaml:9/,
  ],
  [`${using("a")}    Metadata: {A: !Deferred [env, A]}\n`, /Resources.Jobs.Metadata.A uses a Deferred/],
  [`${using("a")}Metadata: {A: !Deferred [env, A]}\n`, /shows Metadata/],
  [`${using("a")}Outputs: {A: {Value: !Deferred [env, A]}}\n`, /shows Outputs/],
  [`${using("a")}Mappings: {A: {B: {C: !Deferred [env, A]}}}\n`, /cannot stand in Mappings/],
  [using("!Deferred [read_flie, A]"), /Did you mean read_file\?/],
  [using("!Deferred [env, 1]"), /must be String\[1\], not Integer/],
  [using("!Deferred [split, a, b]"), /split gives Array/],
  [using("!Deferred [keys, !Deferred [env, A]]"), /must be Hash, not a Deferred that gives String/],
  [using("!Deferred [env, !Ref Name]"), /only at deploy time/],
  [using("!Deferred [sprintf, '%s', !Ref Name]"), /only at deploy time/],
  [using("!Deferred [noop]"), /cannot be deferred/],
  [using("!Call [sprintf, 'x%s', !Deferred [env, A]]"), /Defer this call too/],
  ["Resources: {It: {Type: Acme::Declares}}", /A plugin declared the parameter Password/],
  ["Resources: {It: {Type: Acme::Shows, Properties: {A: !Deferred [env, A]}}}", /Outputs.Leak.Value uses a Deferred/],
])("generate refuses a misplaced or mistyped Deferred: %#", async (template, message) => {
  const parsers = `parsers: {
    Declares: { parse: () => ({ Parameters: { Password: { Type: "String", NoEcho: true } } }) },
    Shows: { parse: ({ properties }) => ({ Outputs: { Leak: { Value: properties.A } } }) },
  }`;
  const made = project({
    "app.yaml": template,
    "kombustion.yaml": supplying("!Deferred [env, TOKEN]"),
    "p.js": functionPlugin(parsers),
  });
  expect(await made.fail(`generate app.yaml -e prod${template.includes("Acme") ? " --load-plugin p.js" : ""}`)).toMatch(
    message,
  );
});

test.each([
  ["[env, ABSENT, fallback]", "fallback"],
  ["[strip, !Deferred [read_file, token.txt]]", SECRET],
  ["[join, [a, [!Deferred [upcase, !Deferred [env, TOKEN]]]], ':']", `a:${SECRET.toUpperCase()}`],
  ["[get, !Deferred [parsejson, '{\"a\": 5.10}'], a]", "5.10"],
  ["[sprintf, '%s!', !Call [lookup, password]]", `${SECRET}!`],
  ["[resolve]", hostname()],
  ["[resolve, localhost]", "127.0.0.1"],
  ["[resolve, 127.0.0.1]", expect.stringMatching(/^[a-z]/i)],
])("!Deferred %s", async (deferred, expected) => {
  expect((await applied(deferred, { ...HIERA, "token.txt": `${SECRET}\r\n` })).value).toEqual(expected);
});

test("read_url sends headers, keeps them from a redirect, and does not repeat its address", async () => {
  const { url } = await serve(({ url: path, headers }, response) => {
    if (path === "/moved") response.writeHead(302, { location: "/" }).end();
    else if (path.startsWith("/denied")) response.writeHead(403).end(SECRET);
    else response.end(headers["x-token"] ?? headers.authorization ?? "open");
  });
  const token = "{X-Token: !Deferred [env, TOKEN]}";
  expect((await applied(`[read_url, "${url}", ${token}]`)).value).toBe(SECRET);
  expect((await applied(`[read_url, "${url.replace("//", "//me:a%40b@")}"]`)).value).toBe(`Basic ${btoa("me:a@b")}`);
  expect((await applied(`[read_url, "${url}moved"]`)).value).toBe("open");
  expect((await applied(`[read_url, "${url}moved", ${token}]`)).stderr).toContain("HTTP 302");
  expect((await applied(`[read_url, "${url}denied?key=${SECRET}"]`)).stderr).toContain("HTTP 403");
});

test("read_url names its limit on size, which compression does not get round", async () => {
  const large = Buffer.alloc(16 * 2 ** 20 + 1, "a");
  const { url } = await serve(({ url: path }, response) => {
    if (path === "/plain") response.end(large);
    else response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(path === "/large" ? large : "small"));
  });
  expect((await applied(`[read_url, "${url}small"]`)).value).toBe("small");
  for (const path of ["plain", "large"])
    expect((await applied(`[read_url, "${url}${path}"]`)).stderr).toContain("larger than the limit of 16 MB");
});

const COMMANDS = functionPlugin(`functions: {
  ${fn(
    "host",
    `*run() {
    yield* ask.write("made.txt", "text");
    const [file, none, text, ran] = yield* ask.all([ask.stat("made.txt"), ask.stat("none"), ask.read("made.txt"), ask.run(["sh", "-c", 'echo "$TOKEN"; exit 3'])]);
    console.log(ran.out);
    return JSON.stringify([file.type, file.size, none, text, ran]);
  }`,
  )}
  ${fn("twice", "run: (text) => text + text", 'params: [{ type: "String[1, 20]" }], returns: "String"')}
  ${fn("wrapped", "run: (text) => text.unwrap().length", 'params: [{ type: "Sensitive[String]" }]')}
  ${fn("lies", "run: () => 1", 'params: [], returns: "String"')}
  ${fn("untyped", "run: () => ({})")}
}`);
const granting = (grants) => ({
  "acme.ts": COMMANDS,
  "kombustion.yaml": `Plugins: {acme: {Name: ./acme.ts, Allow: [${grants}]}}\n`,
});

test("the commands grant works in a deferred call only, and only if given", async () => {
  const given = await applied("[acme::host]", granting("commands"));
  expect(JSON.parse(given.value)).toEqual(["file", 4, null, "text", { rc: 3, out: `${SECRET}\n`, err: "" }]);
  expect(await given.made.fail("call acme::host")).toContain("only for modules and deferred calls");
  const withheld = await applied("[acme::host]", granting("lookup, files, secrets"));
  expect([withheld.stderr.includes('needs the "commands" grant'), withheld.made.has("made.txt")]).toEqual([
    true,
    false,
  ]);
});

test("a Deferred is checked early by its return type, and its value again late", async () => {
  const run = (deferred) => applied(deferred, granting(""));
  expect((await run("[acme::twice, !Deferred [env, TOKEN]]")).value).toBe(SECRET + SECRET);
  expect((await run("[acme::wrapped, !Deferred [env, TOKEN]]")).value).toBe(String(SECRET.length));
  const early = await run("[acme::twice, !Deferred [split, a, b]]");
  expect([early.stderr.includes("not a Deferred that gives Array"), early.aws.calls]).toEqual([true, []]);
  expect((await run("[acme::twice, !Deferred [acme::twice, !Deferred [env, TOKEN]]]")).stderr).toContain(
    "must be String[1, 20]",
  );
  expect((await run("[acme::lies]")).stderr).toContain("[wrong-return]");
  expect((await run("[acme::untyped]")).stderr).toContain("gave a map, which the parameter");
});

test("a nested stack's Deferred is passed down from its parent, and a secret may feed only its NoEcho parameters", async () => {
  const parent = (parameters) =>
    `Resources:\n  Child:\n    Type: AWS::CloudFormation::Stack\n    Properties: {TemplateURL: child.yaml, Parameters: {${parameters}}}\n`;
  const made = project({ "app.yaml": parent("Password: !Deferred [env, A]"), "child.yaml": declaring("Default: a") });
  expect(await made.fail("validate app.yaml")).toMatch(/must be NoEcho[\s\S]*child.yaml:2/);
  const { aws, made: deploying } = await scripted({
    "app.yaml": parent(""),
    "child.yaml": using("!Deferred [env, TOKEN]"),
  });
  const { url } = await serve((request, response) => request.resume().on("end", () => response.end()));
  await deploying.succeed(`${APPLY} --bucket b`, { env: { ...env, AWS_ENDPOINT_URL_S3: url } });
  const {
    Parameters: [{ ParameterKey, ParameterValue }],
    TemplateBody,
  } = lastSent(aws);
  expect([ParameterValue, JSON.parse(TemplateBody).Resources.Child.Properties.Parameters]).toEqual([
    SECRET,
    { [ParameterKey]: { Ref: ParameterKey } },
  ]);
});

test.each([APPLY, "upsert app.yaml"])("noop makes %s only plan, and run no Deferred", async (command) => {
  const { aws, made } = await scripted({
    "app.yaml": `Statements: [!Call [noop]]\n${using("!Deferred [env, ABSENT]")}`,
  });
  aws.changeSet = { Changes: [change("Add", "Jobs")] };
  const { stdout, stderr } = await made.succeed(command);
  expect([stdout.includes("add Jobs"), stderr.includes("only planned"), aws.sent("ExecuteChangeSet")]).toEqual([
    true,
    true,
    [],
  ]);
  await made.write({ "app.yaml": `Statements: [!Call [noop, false]]\n${using("a")}` }).succeed(command);
  expect(aws.sent("ExecuteChangeSet")).toHaveLength(1);
});

test("what a plugin's function made is called out, and a path that it gave is not uploaded", async () => {
  const plugin = functionPlugin(
    `functions: { ${fn("role", 'run: () => ({ Role: { Type: "AWS::IAM::Role" } })')} ${fn("path", 'run: () => "code"')} }`,
  );
  const code = (value) => `Resources:\n  F: {Type: AWS::Lambda::Function, Properties: {Code: ${value}}}\n`;
  const { aws, made } = await scripted({
    "p.js": plugin,
    "app.yaml": `${using("a")}  <<: !Call [acme::role]\n`,
    "code/a.js": "",
    "parts/own/a.js": "",
  });
  aws.changeSet = { Changes: [change("Add", "Role", { ResourceType: "AWS::IAM::Role" })] };
  expect((await made.succeed(`${PLAN} --load-plugin p.js`)).stdout).toContain(
    "IAM: Role (AWS::IAM::Role), from acme::role of the plugin p.js",
  );
  expect(
    await made.write({ "app.yaml": code("!Call [acme::path]") }).fail(`${PLAN} --load-plugin p.js --bucket b`),
  ).toContain('made up the local path "code"');
  const { url } = await serve((request, response) => request.resume().on("end", () => response.end()));
  made.write({
    "app.yaml": "Statements: [!Call [include, parts/f.yaml]]\n",
    "parts/f.yaml": code("!Call [downcase, OWN]"),
  });
  await made.succeed(`${PLAN} --bucket b`, { env: { AWS_ENDPOINT_URL_S3: url } });
  expect(lastSent(aws).TemplateBody).toContain("S3Key");
});

test("a command about a deployed stack makes the manifest's calls too", async () => {
  const { aws, made } = await scripted({
    "kombustion.yaml":
      "Environments:\n  prod:\n    AccountIDs: [!Call [join, [1111, 1111, 1111]]]\n    Parameters: {A: !Call [fail]}\n",
  });
  aws.deploy();
  expect(await made.fail("delete --stack-name app -e prod")).toContain("111111111111");
  expect(aws.mutations).toEqual([]);
});

test("Deferreds that read different files get different parameters, whose names do not depend on the working directory", async () => {
  const part = (id) => using("!Deferred [file, key.txt]").replace("Jobs", id);
  const made = project({
    "kombustion.yaml": "Name: P",
    "app.yaml":
      "Statements: [!Call [include, a/f.yaml], !Call [include, b/f.yaml]]\n" +
      using("!Deferred [strip, !Call [sensitive, x]]"),
    "a/f.yaml": part("A"),
    "b/f.yaml": part("B"),
  });
  const names = Object.keys((await made.generate("app.yaml")).Parameters);
  expect(names).toHaveLength(3);
  const below = await made.generate("../app.yaml --manifest-file ../kombustion.yaml", { cwd: made.path("a") });
  expect(Object.keys(below.Parameters)).toEqual(names);
});

test("a backend's Deferred runs with the secrets grant alone, and is checked early and late against lookup's type", async () => {
  const { aws, made } = await scripted({
    "p.ts": functionPlugin(
      'backends: { env: { lookup_key: (key) => key === "token" ? new Deferred("env", ["TOKEN"]) : undefined } }',
    ),
    "kombustion.yaml": "Plugins: {p: {Name: ./p.ts, Allow: [secrets]}}",
    "hiera.yaml": "version: 5\nhierarchy: [{name: Env, lookup_key: acme::env}]",
    "app.yaml": using("!Call [lookup, token, 'String[8]']"),
  });
  await made.succeed("lock");
  await made.succeed(APPLY, { env });
  expect(lastSent(aws).Parameters[0].ParameterValue).toBe(SECRET);
  expect(await made.fail(APPLY, { env: { TOKEN: "short" } })).toContain("not of the type asked for");
  made.write({ "app.yaml": using("!Call [lookup, token, Integer]") });
  expect(await made.fail("generate app.yaml")).toContain("must be Integer");
});

test("a Deferred in a condition warns, and a secret under a misspelt name is an error", async () => {
  const { made } = await scripted({
    "app.yaml": `Conditions: {Has: !Equals [!Ref Password, x]}\n${declaring("NoEcho: true, Default: x")}`,
    "kombustion.yaml": supplying("!Deferred [env, TOKEN]"),
  });
  const { stderr } = await made.succeed(APPLY + PROD, { env: { TOKEN: "t0ken" } });
  expect(stderr).toContain("A condition uses Password");
  made.write({ "kombustion.yaml": supplying("!Deferred [env, TOKEN]").replace("Password", "Pasword") });
  expect(await made.fail("generate app.yaml -e prod")).toContain("Did you mean Password?");
});

test("a path from a parameter that a plugin computed is not uploaded", async () => {
  const { made } = await scripted({
    "p.ts": functionPlugin(`functions: { ${fn("path", 'run: () => "private"')} }`),
    "kombustion.yaml": supplying("!Call [acme::path]"),
    "private/key": "x",
    "app.yaml": 'Resources: {F: {Type: AWS::Lambda::Function, Properties: {Code: "{{ .Password }}"}}}',
  });
  expect(await made.fail(`${PLAN + PROD} --load-plugin p.ts --bucket b`)).toContain("so it is never uploaded");
});

test.each([
  ["AccountIDs: !Call [lookup, accounts, null, null, []]", "would allow any"],
  ["Parameters: {P: !Call [lookup, absent]}", "no value was found"],
])("a manifest's call that gives nothing is one error: %s", async (entry, expected) => {
  const made = project({
    ...HIERA,
    "app.yaml": "Resources: {}",
    "kombustion.yaml": `Environments:\n  prod:\n    ${entry}\n`,
  });
  const stderr = await made.fail("generate app.yaml -e prod");
  expect(stderr).toContain(expected);
  expect(stderr.match(/error\b/g)).toHaveLength(1);
});
