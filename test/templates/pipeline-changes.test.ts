import { expect, test } from "vitest";
import { functionPlugin } from "../support/functions.js";
import { cueProject } from "../support/pipelines.js";
import { project } from "../support/project.js";

const Type = "AWS::SQS::Queue";
const POLICIES = { DeletionPolicy: "Retain", UpdateReplacePolicy: "Retain" };
const Jobs = { Type, ...POLICIES, Properties: { QueueName: "jobs", DelaySeconds: 1 } };
const PLUGIN = functionPlugin(`steps: {
  give: { run: ({ input }) => ({ desired: { resources: { [input.id ?? "Jobs"]: { resource: input.resource } } } }) },
  spread: { run({ desired: { resources: { Jobs } } }) {
    return { desired: { resources: { Jobs: { resource: { ...Jobs.resource, Properties: { DelaySeconds: 5 } } } } } };
  } },
  prune: { run({ desired }) {
    delete desired.resources.Jobs.resource.DeletionPolicy;
    delete desired.resources.Jobs.resource.Properties.QueueName;
    return { desired };
  } },
  keep: { run: ({ desired }) => ({ desired }) },
}`);
const LOADED = "app.yaml --load-plugin acme.ts";
const script = (text) => ({ Function: "cue", Input: { script: text } });
const changing = (fields) =>
  script(
    `let old = #request.desired.resources.Jobs.resource\nresponse: desired: resources: Jobs: resource: {Type: old.Type, ${fields}}`,
  );
const giving = (resource, id) => ({ Function: "acme::give", Input: { resource, id } });
const files = (steps, Resources = { Jobs }, more = {}) => ({
  "acme.ts": PLUGIN,
  "app.yaml": { ...more, Resources, Pipeline: steps.map((step, at) => ({ Step: `s${at}`, ...step })) },
});
const OTHERS = 'for k, v in old if k != "Properties" {(k): v}';

test.for([
  [changing("Properties: DelaySeconds: 5"), "DeletionPolicy, UpdateReplacePolicy, Properties.QueueName"],
  [changing("Properties: old.Properties"), "DeletionPolicy, UpdateReplacePolicy"],
  [changing(`${OTHERS}, Properties: DelaySeconds: 5`), "Properties.QueueName"],
  [giving({ Type, ...POLICIES }), "Properties"],
  [giving({ Type: "AWS::SNS::Topic" }), "DeletionPolicy, UpdateReplacePolicy"],
  [{ Function: "acme::spread" }, "Properties.QueueName"],
])("a step that returns part of a resource is refused: %#", async ([step, lost], context) => {
  expect(await cueProject(context, files([step])).fail(`generate ${LOADED}`)).toContain(
    `The step s0 returned only part of Jobs, which would lose ${lost}.`,
  );
});

test.for([
  [changing(`${OTHERS}, Properties: {for k, v in old.Properties if k != "QueueName" {(k): v}}`), POLICIES],
  [{ Function: "acme::prune" }, { UpdateReplacePolicy: "Retain" }],
  [
    giving({ Type, DeletionPolicy: null, UpdateReplacePolicy: null, Properties: { QueueName: null, DelaySeconds: 1 } }),
    {},
  ],
])("a step removes a key from a copy, or by giving null: %#", async ([step, attributes], context) => {
  const { Resources } = await cueProject(context, files([step, { Function: "acme::keep" }])).generate(LOADED);
  expect(Resources).toEqual({ Jobs: { Type, ...attributes, Properties: { DelaySeconds: 1 } } });
});

test("a script's numbers keep their digits, through later steps too", async (context) => {
  const properties = "Id: 123456789012345678901, Version: 5.10, Half: 10/2";
  const added = script(`response: desired: resources: A: resource: {Type: "Custom::A", Properties: {${properties}}}`);
  const steps = [added, { Function: "acme::keep" }, script("response: desired: #request.desired")];
  const { stdout } = await cueProject(context, files(steps)).succeed(`generate ${LOADED} --stdout --format json`);
  expect(stdout).toMatch(/"Id": 123456789012345678901,\s+"Version": 5\.10,\s+"Half": 5\n/);
});

const LOOPING = { Transform: "AWS::LanguageExtensions", Parameters: { Names: { Type: "CommaDelimitedList" } } };
const loop = (body) => ({ "Fn::ForEach::All": ["N", { Ref: "Names" }, body] });

test("a step changes the resources of a loop over a parameter, and adds to them", async (context) => {
  const step = script(`for id, entry in #request.desired.resources {
    response: desired: resources: (id): resource: {entry.resource, DeletionPolicy: "Retain"}
    response: desired: resources: "\\(id)Alerts": resource: Type: "AWS::SNS::Topic"
  }`);
  const made = cueProject(context, files([step], loop({ "Queue${N}": { Type } }), LOOPING));
  expect((await made.generate("app.yaml")).Resources).toEqual(
    loop({ "Queue${N}": { Type, DeletionPolicy: "Retain" }, "Queue${N}Alerts": { Type: "AWS::SNS::Topic" } }),
  );
  expect((await made.succeed("explain app.yaml -p Names=a")).stdout).toContain("changed by the step s0");
});

test("a policy refuses a resource in a loop over a parameter", async () => {
  const rule = { IpProtocol: "tcp", FromPort: 22, ToPort: 22, CidrIp: "0.0.0.0/0" };
  const group = { Type: "AWS::EC2::SecurityGroup", Properties: { SecurityGroupIngress: [rule] } };
  const made = project(
    files([{ Function: "kombustion::policy::no_open_ingress" }], loop({ "Web${N}": group }), LOOPING),
  );
  await made.succeed("add kombustion:policy");
  expect(await made.fail("generate app.yaml")).toMatch(/error: The step s0: Web\$\{N\}/);
});

test("a plugin cannot put a dynamic reference in such a loop, where a plan would not list it", async () => {
  const step = giving({ Type, Properties: { QueueName: "{{resolve:ssm:name}}" } }, "Queue${N}");
  const made = project(files([step], loop({ "Queue${N}": { Type } }), LOOPING));
  expect(await made.fail(`generate ${LOADED}`)).toContain("Give the loop a literal list");
});
