import { expect, test } from "vitest";
import { composition, RENDER, rendered } from "../support/compositions.js";
import { cueProject, serving } from "../support/pipelines.js";

const ENV = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "env", namespace: "a" }, data: { size: "big" } };
const FLAGS = " --required-resources env.yaml";
const CLOSED = "#Request: {observed?: _, desired?: _, context?: _}\n#request: #Request\n";
const requirements = {
  requiredResources: [{ requirementName: "env", apiVersion: "v1", kind: "ConfigMap", name: "env", namespace: "a" }],
};
const asking = (kind) =>
  `response: requirements: ${kind}: env: {apiVersion: "v1", kind: "ConfigMap", matchName: "env", namespace: "a"}\n`;
const reading = (field) => `response: {}
for i in *#request.${field}.env.items | [] {
  response: desired: resources: db: resource: {apiVersion: "v1", kind: "ConfigMap", data: i.resource.data}
}`;

test.for([
  ["resources", "requiredResources"],
  ["extraResources", "extraResources"],
])("a script gets what it asks for under %s", async ([kind, field], context) => {
  const script = asking(kind) + reading(field);
  const made = cueProject(context, { ...composition(script), "env.yaml": ENV });
  expect(await rendered(made, FLAGS)).toMatchObject({ resources: [{ data: ENV.data }], stderr: "" });
  expect((await rendered(made)).stderr).toMatch(/requires env, and was given none.*--required-resources/s);
  const { call } = await serving(context, made);
  const { desired } = await call({ [field]: { env: { items: [{ resource: ENV }] } }, input: { script } });
  expect(desired.resources.db.resource.data).toEqual(ENV.data);
});

test("a script gets what the Composition requires for it, unless it is closed to that", async (context) => {
  const steps = [reading("requiredResources"), `${CLOSED}response: context: ran: true`];
  const made = cueProject(context, {
    ...composition(...steps.map((script) => ({ requirements, input: { script } }))),
    "env.yaml": ENV,
  });
  expect(await rendered(made, FLAGS)).toMatchObject({ resources: [{ data: ENV.data }], context: { ran: true } });
});

test.for([
  [CLOSED + asking("resources") + reading("requiredResources"), "A definition is closed"],
  [asking("resources") + reading("extraResources"), "Read #request.requiredResources"],
  [asking("extraResources") + reading("requiredResources"), "Read #request.extraResources"],
  [asking("resources") + reading("required_resources"), "Did you mean requiredResources?"],
  [asking("resources") + reading("requiredResources").replace(".env.", ".evn."), "Did you mean env?"],
  [`${asking("resources")}response: context: #request.requiredResources.env`, "Give a default"],
])("a script that could never read what it requires fails: %#", async ([script, hint], context) => {
  expect(await cueProject(context, { ...composition(script), "env.yaml": ENV }).fail(RENDER + FLAGS)).toContain(hint);
});

test("a test of a script can give it required resources", async (context) => {
  const made = cueProject(context, {
    "app/app.cue": "package app\n#request: {...}\nresponse: context: n: len(*#request.requiredResources.a.items | [])",
    "app/tests/a.cue": "@if(a)\npackage tests\n#request: requiredResources: a: items: [{}]\nresponse: context: n: 1",
  });
  expect((await made.succeed("cue cue-test app")).stderr).toContain("PASS a");
});

test("in a template, a requirement is an error", async (context) => {
  const Pipeline = [{ Step: "s", Function: "cue", Input: { script: asking("resources") } }];
  expect(await cueProject(context, { "app.yaml": { Resources: {}, Pipeline } }).fail("generate app.yaml")).toContain(
    "requires env, and a template has no cluster",
  );
});
