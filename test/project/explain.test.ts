import { expect, test } from "vitest";
import { QUEUE } from "../support/plugins.js";
import { project, ROOT } from "../support/project.js";

const FILES = {
  "acme.js": `const getAtt = (...parts) => ({ "Fn::GetAtt": parts });
export default {
  prefix: "Acme",
  parsers: {
    ${QUEUE}
    Service: { parse: ({ name }) => ({ Resources: {
      [name + "Jobs"]: { Type: "Acme::Queue", LogicalIds: { [name + "JobsDead"]: name + "Failed" } },
    } }) },
  },
  functions: { topics: { dispatch: [{ params: [], run: () => ({ Computed: { Type: "AWS::SNS::Topic" } }) }] } },
  steps: { extra: { run: ({ desired: { resources } }) => ({ desired: { resources: {
    ...resources,
    Plain: { resource: { ...resources.Plain.resource, Properties: { TopicName: "set" } } },
    Added: { resource: { Type: "AWS::SNS::Topic" } },
  } } }) } },
};`,
  "part.yaml": "Resources:\n  Included: {Type: AWS::SNS::Topic}",
  "app.yaml": `Statements: [!Call [include, part.yaml]]
Resources:
  Plain: {Type: AWS::SNS::Topic}
  Shop:
    Type: Acme::Service
    LogicalIds: {ShopFailed: Old}
    Overrides: {ShopFailed: {DeletionPolicy: Retain, Properties: {DelaySeconds: 5}}}
  Fn::ForEach::Queues:
    - Name
    - [A]
    - Q\${Name}: {Type: Acme::Queue}
  <<: !Call
    - map
    - [Web]
    - !Block
      Params: [name]
      Body:
        \${name}Topic: {Type: AWS::SNS::Topic}
  Merged: !Call [merge, {Type: AWS::SNS::Topic}, {}]
Pipeline:
  - {Step: more, Function: acme::extra}`,
};
const EXPLAIN = "--load-plugin acme.js explain app.yaml";

test("lists each resource under the line, fragment, loop, function, plugins and steps that made it", async () => {
  expect((await project(FILES).succeed(EXPLAIN)).stdout).toBe(`app.yaml:3
  Plain     AWS::SNS::Topic
    changed by the step more (acme::extra, plugin acme.js, app.yaml:21): Properties.TopicName

app.yaml:4  Shop (Acme::Service, plugin acme.js)
  ShopJobs  AWS::SQS::Queue
    through ShopJobs (Acme::Queue, plugin acme.js)
  Old       AWS::SQS::Queue
    through ShopJobs (Acme::Queue, plugin acme.js)
    renamed from ShopJobsDead by the LogicalIds of ShopJobs
    renamed from ShopFailed by the LogicalIds of Shop
    changed by the Overrides of Shop: DeletionPolicy, Properties.DelaySeconds

app.yaml:11  QA (Acme::Queue, plugin acme.js), by the loop Fn::ForEach::Queues
  QA        AWS::SQS::Queue
  QADead    AWS::SQS::Queue

app.yaml:18  by the function map
  WebTopic  AWS::SNS::Topic

app.yaml:19  by the function merge
  Merged    AWS::SNS::Topic

part.yaml:2  in a fragment
  Included  AWS::SNS::Topic

app.yaml:21
  Added     AWS::SNS::Topic
    added by the step more (acme::extra, plugin acme.js, app.yaml:21)
`);
});

test("a name may be a plugin resource's, or an ID from before LogicalIds", async () => {
  const made = project(FILES);
  const [shop, former, unknown] = await Promise.all([
    made.succeed(`${EXPLAIN} Shop --json`),
    made.succeed(`${EXPLAIN} ShopFailed`),
    made.fail(`${EXPLAIN} Shpo`),
  ]);
  expect(JSON.parse(shop.stdout).resources).toMatchObject([
    { logicalId: "ShopJobs" },
    {
      logicalId: "Old",
      file: "app.yaml",
      line: 4,
      madeBy: [
        { name: "Shop", type: "Acme::Service", renamed: { from: "ShopFailed", to: "Old" } },
        { name: "ShopJobs", type: "Acme::Queue", overrides: [] },
      ],
      definition: { Type: "AWS::SQS::Queue", DeletionPolicy: "Retain", Properties: { DelaySeconds: 5 } },
    },
  ]);
  expect(former.stdout).toMatch(/^Old \(AWS::SQS::Queue\)\n {2}from +app.yaml:4\n.*\n {6}DelaySeconds: 5\n$/s);
  expect(unknown).toMatch(/no resource Shpo.*Did you mean Shop\?/s);
});

test("names a plugin's function, and sees into the loops that are left to CloudFormation", async () => {
  const made = project({
    ...FILES,
    "app.yaml": `Resources:
  Fn::Call: [acme::topics]
  Fn::ForEach::Now: [N, [A], {"T\${N}": {Type: AWS::SNS::Topic}}]
  Fn::ForEach::Later: [N, !Ref Names, {"U\${N}": {Type: AWS::SQS::Queue}}]`,
  });
  expect(JSON.parse((await made.succeed(`${EXPLAIN} --json`)).stdout).resources).toMatchObject([
    {
      logicalId: "Computed",
      computedBy: "acme::topics of the plugin acme.js",
      line: 2,
      producers: [{ kind: "function", name: "acme::topics" }],
    },
    { logicalId: "TA", line: 3, producers: [{ kind: "loop", name: "Fn::ForEach::Now" }] },
    { logicalId: "Fn::ForEach::Later", line: 4, type: "AWS::SQS::Queue", producers: [] },
  ]);
});

test("gives a packed plugin's version and integrity", async () => {
  const made = project({ "a.yaml": "Resources:\n  Audit: {Type: Example::Log::Group}" });
  const { stdout } = await made.succeed(["explain", made.path("a.yaml"), "Audit"], { cwd: ROOT });
  expect(stdout).toMatch(/made by +Audit \(Example::Log::Group, plugin log 1\.0\.0\)\n.* sha512-\/j1bJ0OL/);
});

test("takes a stack's key with its parameters, and hides its secrets", async () => {
  const made = project({
    "kombustion.yaml": `Environments: {test: {}, live: {}}
Stacks:
  shop: {Template: shop/app.yaml, Environments: [live], Parameters: {Name: orders, Password: "it's: hunter2"}}
Playbooks:
  web: {Playbook: site.yml}`,
    "shop/app.yaml": `Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Db: {Type: AWS::RDS::DBInstance, Properties: {DBName: "{{ .Name }}", Version: 5.10, Copy: "it's: hunter2"}}`,
  });
  const [text, json, ...refusals] = await Promise.all([
    made.succeed("explain shop Db"),
    made.succeed("explain shop Db --json"),
    ...["shop -e test", "web", "shpo"].map((rest) => made.fail(`explain ${rest}`)),
  ]);
  expect(text.stdout).toMatch(/DBName: orders\n +Version: 5.10\n +Copy: .\*{4}.\n$/);
  const { Properties } = JSON.parse(json.stdout).resources[0].definition;
  expect(Properties).toEqual({ DBName: "orders", Version: "5.10", Copy: "****" });
  expect(refusals.join("")).toMatch(/not part of test.*web is a playbook.*Did you mean shop\?/s);
});

test("masks a secret in a type", async () => {
  const made = project({
    "app.yaml": `Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Hook: {Type: Custom::hunter21, Properties: {Log: {code: debug, message: {Ref: Password}}}}`,
  });
  for (const rest of ["", " --json", " Hook", " Hook --json"]) {
    const { stdout, stderr } = await made.succeed(`explain app.yaml -p Password=hunter21${rest}`);
    expect(stdout).toContain("Custom::****");
    expect(stdout + stderr).not.toContain("hunter");
  }
});
