import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { play } from "../support/playbooks.js";
import { ROOT } from "../support/project.js";
import { Refusal } from "../support/scripted-aws.js";
import { APP, APPLY, manifest, NETWORK, outcomes, PLAN, STACKS, shop } from "../support/shop.js";

const NEWS = "  news: { Template: topic.yaml }";

test("a stack that the data guard refuses stops the others too", async () => {
  const { aws, made } = await shop();
  await made.succeed(APPLY);
  made.write({
    "network.yaml": NETWORK.replace("true", "false"),
    "app.yaml": APP.replace("DelaySeconds: 1", "QueueName: jobs"),
  });
  const ended = await made.run(`${APPLY} --json`);
  expect([ended.code, aws.executed.length]).toEqual([1, 2]);
  expect(JSON.parse(ended.stdout).diagnostics.map(({ code }) => code)).toEqual(["destroys-data", "plan-failed"]);
});

test("so does a stack that is stuck, or whose change set nothing earlier can cure", async () => {
  const { aws, made } = await shop(`Stacks:\n${NEWS}\n  network: { Template: network.yaml, DependsOn: news }`);
  aws.deploy("DELETE_FAILED", {}, "Shop-network-test");
  expect((await made.run(APPLY)).stderr).toContain("[stack-stuck]");
  aws.deploy("CREATE_COMPLETE", {}, "Shop-network-test").hooks.CreateChangeSet = ({ StackName }) => {
    if (StackName.includes("network"))
      throw new Refusal("ValidationError", "Template format error: Unresolved dependencies");
  };
  expect((await made.run(APPLY)).stderr).toMatch(/error: network: CloudFormation refused[\s\S]*Nothing was changed/);
  expect(aws.executed).toEqual([]);
});

test("so does a playbook that fails in check mode, unless it waits for what would change", async () => {
  const files = { "site.yml": play("- !assert { msg: no, true: false }"), "first.yml": play("- !file { path: ran }") };
  const { aws, made } = await shop(`Stacks:\n${NEWS}\nPlaybooks:\n  web: { Playbook: site.yml }`, files);
  expect([outcomes(await made.run(`${APPLY} --json`)), aws.executed]).toEqual([{ news: "changes", web: "failed" }, []]);
  made.write({
    "kombustion.yaml": "Playbooks:\n  first: { Playbook: first.yml }\n  web: { Playbook: site.yml, DependsOn: first }",
  });
  expect(outcomes(await made.run("apply --json"))).toEqual({ first: "changed", web: "failed" });
});

test.each([
  ["!Deferred [env, PW]", { PW: "" }, "[empty-secret]"],
  ["!Deferred [env, PW]", {}, "the variable is not set"],
  ['!Deferred [join, [ann, !Deferred [env, PW]], ":"]', { PW: " " }, "The variable PW gave empty text"],
  ["!Deferred [env, PW]", { PW: "****" }, "[masked-value]"],
  ["!Deferred [env, PW]", { PW: "abc" }, "[parameter-value]"],
])("the secret %s with %j stops the run before any stack is changed", async (value, env, expected) => {
  const { aws, made } = await shop(
    `Stacks:\n${NEWS}\n  db: { Template: db.yaml, DependsOn: news, Parameters: { Pw: ${value} } }`,
    {
      "db.yaml":
        "Parameters: { Pw: { Type: String, NoEcho: true, MinLength: 4 } }\nResources: { A: { Type: AWS::SNS::Topic } }",
    },
  );
  const { code, stderr } = await made.run(APPLY, { env });
  expect([code, stderr, aws.executed]).toEqual([1, expect.stringContaining(expected), []]);
});

test("a playbook's empty secret stops the run, and a file that an earlier entry writes is read in its turn", async () => {
  const { aws, made } = await shop(
    `Stacks:
  db: { Template: db.yaml, DependsOn: web, Parameters: { Pw: !Deferred [read_file, queue.txt] } }
Playbooks:
  web: { Playbook: site.yml, Vars: { queue: !Deferred [env, PW], extra: !Deferred [env, EXTRA, ""] } }`,
    { "db.yaml": "Parameters: { Pw: { Type: String, NoEcho: true } }\nResources: { A: { Type: AWS::SNS::Topic } }" },
  );
  expect([(await made.run(APPLY, { env: { PW: "" } })).code, made.has("queue.txt")]).toEqual([1, false]);
  await made.succeed(APPLY, { env: { PW: "s3cret" } });
  expect(aws.named("Shop-db-test").state.values.Pw).toBe("s3cret\n");
});

test("a new stack that waits for another is held to its AllowedValues and conditions", async () => {
  const app = `Parameters: { Size: { Type: String, AllowedValues: [small, large] }, Vpc: { Type: String } }
Conditions: { Large: !Equals [!Ref Size, large], Default: !Equals [!Ref Vpc, vpc-0] }
Resources:
  Jobs: { Type: AWS::SQS::Queue }
  Extra: { Type: AWS::SQS::Queue, Condition: Large, Properties: { QueueName: !Ref Vpc } }
  Maybe: { Type: AWS::SQS::Queue, Condition: Default }`;
  const { made } = await shop(STACKS, { "app.yaml": app });
  expect(await made.run(`${PLAN} -p Size=smal`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("[parameter-value]"),
  });
  const added = async (size) =>
    JSON.parse((await made.succeed(`${PLAN} --json -p Size=${size}`)).stdout).entries[1].plan.changes.map(
      ({ action, logicalId, uncertain }) => `${action} ${logicalId}${uncertain ? "?" : ""}`,
    );
  expect([await added("small"), await added("large")]).toEqual([
    ["add Jobs", "add Maybe?"],
    ["add Jobs", "add Extra?", "add Maybe?"],
  ]);
});

test("Fn::GetStackOutput orders apply and delete, in its own region", async () => {
  const reading = (more) => `Resources:
  Subnet: { Type: AWS::EC2::Subnet, Properties: { VpcId: { Fn::GetStackOutput: { StackName: Shop-network-test, OutputName: VpcId${more} } } } }`;
  const { aws, made } = await shop("Stacks:\n  app: { Template: app.yaml }\n  network: { Template: network.yaml }", {
    "app.yaml": reading(""),
  });
  await made.succeed(APPLY);
  expect(aws.executed).toEqual(["Shop-network-test", "Shop-app-test"]);
  expect((await made.succeed("graph -e test")).stdout).toContain("VpcId");
  expect(
    (await made.write({ "app.yaml": reading(", Region: us-east-1") }).succeed("graph -e test")).stdout,
  ).not.toContain("VpcId");
  expect((await made.succeed("delete --all -e test --yes")).stdout).toContain("order: app, network");
});

test("an export in use rolls an update back and cancels a deletion, and both are failures", async () => {
  const exporting = (value) => `${NETWORK}  Shared: { Value: ${value}, Export: { Name: shared } }`;
  const { aws, made } = await shop(`Stacks:\n${NEWS}\n  network: { Template: network.yaml }`, {
    "network.yaml": exporting("one"),
    "topic.yaml": "Resources: { News: { Type: AWS::SNS::Topic, Properties: { Tag: !ImportValue shared } } }",
  });
  await made.succeed(APPLY);
  made.write({ "network.yaml": exporting("two") });
  for (const [command, said] of [
    [APPLY, "Cannot update export shared"],
    ["delete network -e test --yes", "Delete canceled"],
  ])
    expect(await made.run(command)).toMatchObject({ code: 1, stderr: expect.stringMatching(`error: .*${said}`) });
  expect(aws.live).toHaveLength(2);
});

describe("a parameter that waited for an output in the plan", () => {
  const given = (value) => ({ "kombustion.yaml": manifest(STACKS.replace("!Output network.VpcId", value)) });
  const JOINED = "!Call [join, [[!Output network.VpcId, a]]]";
  const withoutExpressions = (text) =>
    JSON.stringify(JSON.parse(text, (key, value) => (key === "expressions" ? undefined : value)));

  test.for([
    ["a literal", given("vpc-other"), ""],
    ["a flag", {}, " -p Vpc=vpc-other"],
    ["another output", given("!Output network.Other"), ""],
    ["another expression", given(JOINED.replace(", a]", ", b]")), ""],
  ])("may not become %s", async ([, files, flags]) => {
    const { aws, made } = await shop(STACKS, { ...given(JOINED), "network.yaml": `${NETWORK}  Other: { Value: x }` });
    await made.succeed(`${PLAN} --out plan.json`);
    const { stderr } = await made.write(files).run(`${APPLY} --expect plan.json${flags}`);
    expect(stderr).toContain("the parameter Vpc is not made from the outputs as it was in the plan");
    expect(aws.executed).toEqual([]);
    await made.write(given(JOINED)).succeed(`${APPLY} --expect plan.json`);
    expect(aws.executed).toHaveLength(2);
  });

  test("must still come from an output, by a plan file that does not say how", async () => {
    const { aws, made } = await shop();
    await made.succeed(`${PLAN} --out plan.json`);
    made.write({ "plan.json": withoutExpressions(made.read("plan.json")) });
    expect((await made.run(`${APPLY} --expect plan.json -p Vpc=vpc-other`)).stderr).toContain("[beyond-plan]");
    await made.succeed(`${APPLY} --expect plan.json`);
    expect(aws.executed).toHaveLength(2);
  });
});

test("a stored plan file of the first format allows what it did, and no more", async () => {
  const url = (scheme) => `${APP}  Url: { Value: !Sub "${scheme}://\${Jobs}" }\n`;
  const stored = readFileSync(join(ROOT, "test/fixtures/plan-file-1.json"));
  const { aws, made } = await shop(undefined, { "app.yaml": url("http"), "plan.json": stored });
  await made.succeed(APPLY);
  const apply = (scheme) =>
    made
      .write({ "app.yaml": url(scheme).replace("DelaySeconds: 1", "DelaySeconds: 2") })
      .run(`${APPLY} -t Team=core --expect plan.json`);
  expect((await apply("ftp")).stderr).toContain("[beyond-plan]");
  expect([await apply("https"), aws.executed.length]).toMatchObject([{ code: 0 }, 4]);
});

test("an output does not send a playbook to this machine unless that is allowed", async () => {
  const { made } = await shop(
    "Stacks: { app: { Template: app.yaml } }\nPlaybooks: { web: { Playbook: site.yml, Hosts: { web: !Output app.Host } } }",
    {
      "app.yaml": `${NETWORK}  Host: { Value: localhost }`,
      "site.yml": play("- !file { path: ran }"),
    },
  );
  expect([(await made.run(APPLY)).stderr, made.has("ran")]).toEqual([
    expect.stringContaining("would act on this machine"),
    false,
  ]);
  await made.succeed(`${APPLY} --allow-localhost-delegation`);
  expect(made.has("ran")).toBe(true);
});
