import { expect, test } from "vitest";
import { functionPlugin, SECRET } from "../support/functions.js";
import { APPLY, change, PLAN, scripted } from "../support/scripted-aws.js";

const PLUGIN = functionPlugin(`steps: {
  seen: { run: ({ observed }) => ({ desired: { resources: { Seen: { resource: { Type: "AWS::SNS::Topic", Metadata: observed } } } } }) },
  give: { run: ({ input }) => ({ desired: { resources: input } }) },
}`);
const sentTemplate = (aws) => JSON.parse(aws.sent("CreateChangeSet").at(-1).TemplateBody);

test("under plan and apply, a step observes every page of the deployed stack, and no secret", async () => {
  const { aws, made } = await scripted({
    "acme.ts": PLUGIN,
    "app.yaml": "Resources: {}\nPipeline: [{Step: s, Function: acme::seen}]",
  });
  await made.succeed(`${PLAN} --load-plugin acme.ts`);
  expect(sentTemplate(aws).Resources.Seen.Metadata).toEqual({});
  const queue = { Type: "AWS::SQS::Queue", Properties: { DelaySeconds: 5 } };
  aws.deploy("CREATE_COMPLETE", {
    Parameters: [
      { ParameterKey: "Password", ParameterValue: SECRET },
      { ParameterKey: "Size", ParameterValue: "big" },
    ],
    Outputs: [{ OutputKey: "Url", OutputValue: `https://${SECRET}@db` }],
    template: { Parameters: { Password: { NoEcho: true } }, Resources: { A: queue, B: queue, C: queue, D: queue } },
  });
  await made.succeed(`${APPLY} --load-plugin acme.ts`);
  const { composite, resources } = sentTemplate(aws).Resources.Seen.Metadata;
  expect(composite.resource).toEqual({
    StackName: "app",
    StackStatus: "CREATE_COMPLETE",
    Parameters: { Password: "****", Size: "big" },
    Outputs: { Url: "****" },
    Tags: {},
  });
  expect(resources.D).toEqual({
    ready: "READY_TRUE",
    resource: { ...queue, PhysicalResourceId: "app-D", ResourceStatus: "CREATE_COMPLETE" },
  });
});

test("a plan calls out IAM that a step made, and a step's local path is never uploaded", async () => {
  const giving = (resource) => ({
    "app.yaml": `Resources: {}\nPipeline: [{Step: extra, Function: acme::give, Input: {Made: {resource: ${JSON.stringify(resource)}}}}]`,
  });
  const { aws, made } = await scripted({ "acme.ts": PLUGIN, ...giving({ Type: "AWS::IAM::Role" }) });
  aws.changeSet.Changes = [change("Add", "Made", { ResourceType: "AWS::IAM::Role" })];
  const plan = JSON.parse((await made.succeed(`${PLAN} --load-plugin acme.ts --json`)).stdout);
  expect(plan.callouts).toMatchObject([{ kind: "IAM", madeBy: "the step extra (acme::give)" }]);
  expect(plan.changes[0].origin).toMatchObject({ file: "app.yaml", line: 2 });
  made.write(giving({ Type: "AWS::Lambda::Function", Properties: { Code: "../home" } }));
  expect(await made.fail(`${PLAN} --load-plugin acme.ts --bucket b`)).toContain(
    "The step extra made up the local path",
  );
});

test("a plan calls out IAM that a step changed in a loop over a parameter", async () => {
  const role = { Type: "AWS::IAM::Role" };
  const Input = { "Role${N}": { resource: { ...role, Properties: { Path: "/" } } } };
  const { aws, made } = await scripted({
    "acme.ts": PLUGIN,
    "app.yaml": {
      Transform: "AWS::LanguageExtensions",
      Parameters: { Names: { Type: "CommaDelimitedList", Default: "A" } },
      Resources: { "Fn::ForEach::Roles": ["N", { Ref: "Names" }, { "Role${N}": role }] },
      Pipeline: [{ Step: "extra", Function: "acme::give", Input }],
    },
  });
  aws.changeSet.Changes = [change("Add", "RoleA", { ResourceType: role.Type })];
  const plan = JSON.parse((await made.succeed(`${PLAN} --load-plugin acme.ts --json`)).stdout);
  expect(plan.callouts).toMatchObject([{ kind: "IAM", madeBy: "the step extra (acme::give)" }]);
});
