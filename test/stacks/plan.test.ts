import { describe, expect, test } from "vitest";
import { EMIT, pluginSource, QUEUE } from "../support/plugins.js";
import { APPLY, change, NO_CHANGES, PLAN, Refusal, STACK, scripted } from "../support/scripted-aws.js";

const detail = (Name, BeforeValue, AfterValue, RequiresRecreation = "Never") => ({
  Target: { Attribute: "Properties", Name, Path: `/Properties/${Name}`, BeforeValue, AfterValue, RequiresRecreation },
});
const planOf = async (made, flags = "") => JSON.parse((await made.succeed(`${PLAN} --json ${flags}`.trim())).stdout);

test("shows every page of changes with their values, under the line and plugin resource they came from", async () => {
  const { aws, made } = await scripted({
    "p.ts": pluginSource(QUEUE),
    "app.yaml": `Parameters:
  Size: {Type: String}
Resources:
  Jobs: {Type: Acme::Queue, Properties: {Retries: 5}}
  Role: {Type: AWS::IAM::Role, Properties: {RoleName: fixed}}
Outputs:
  Url: {Value: !Ref Jobs}`,
  });
  aws.deploy("UPDATE_COMPLETE", {
    Parameters: [{ ParameterKey: "Size", ParameterValue: "small" }],
    Tags: [{ Key: "Old", Value: "x" }],
    template: { Resources: { Gone: { Type: "AWS::SNS::Topic", Properties: { TopicName: "gone" } } } },
  });
  aws.changeSet.Changes = [
    change("Remove", "Gone", { ResourceType: "AWS::SNS::Topic" }),
    change("Add", "Role", { ResourceType: "AWS::IAM::Role" }),
    change("Modify", "Jobs", {
      Replacement: "False",
      Details: [detail("RedrivePolicy", '{"a":1,"max":3}', '{"a":1,"max":5}')],
    }),
    change("Modify", "JobsDead", {
      Replacement: "True",
      PolicyAction: "ReplaceAndRetain",
      Details: [detail("QueueName", "a", "{{changeSet:KNOWN_AFTER_APPLY}}", "Always")],
    }),
  ];
  const { code, stdout, stderr } = await made.run(`${PLAN} --load-plugin p.ts -p Size=large -t Team=core --exit-code`);
  expect(stdout).toBe(`Update app (account 123456789012, eu-west-1)

  app.yaml:4  Jobs (Acme::Queue, plugin p.ts)
~   change Jobs (AWS::SQS::Queue)
        RedrivePolicy.max: 3 -> 5
!   replace JobsDead (AWS::SQS::Queue)  [holds data, the old one is retained]
        QueueName: a -> (known after apply)  [forces replacement]

  app.yaml:5
+   add Role (AWS::IAM::Role)
        RoleName: fixed

  No longer in the template
-   remove Gone (AWS::SNS::Topic)
        TopicName: gone -> (none)

  Parameters
    Size: small -> large  [from --param]

  Outputs
    Url: {"Value":{"Ref":"Jobs"}}

  Tags
    Team: core

  Capabilities
    CAPABILITY_IAM
    CAPABILITY_NAMED_IAM

1 to add, 1 to change, 1 to replace, 1 to remove.
`);
  expect(stderr).toContain("pass --allow-destroy JobsDead");
  expect([code, aws.mutations]).toEqual([2, ["CreateChangeSet", "DeleteChangeSet"]]);
});

test("a change that the service drops when asked for values is still shown, from the templates", async () => {
  const { aws, made } = await scripted({
    "app.yaml": "Resources:\n  Jobs: {Type: AWS::SQS::Queue, Properties: {Text: smørbrød 🔥, A: 2}}",
  });
  aws.deploy("CREATE_COMPLETE", {
    template: { Resources: { Jobs: { Type: "AWS::SQS::Queue", Properties: { Text: "smørbrød 🔥", A: 1 } } } },
  });
  aws.changeSet.Changes = [
    change("Modify", "Jobs", { Details: [{ Target: { Name: "B" }, CausingEntity: "Other.Arn" }] }),
  ];
  aws.hooks.DescribeChangeSet = ({ IncludePropertyValues }) => IncludePropertyValues && { Changes: [] };
  // GetTemplate turns non-ASCII text into question marks, which must not look like a change.
  expect((await planOf(made)).changes[0].properties).toEqual([
    { path: "A", before: "1", after: "2" },
    { path: "B", after: "(follows Other.Arn)" },
  ]);
  expect(aws.sent("CreateChangeSet")[0].TemplateBody).toContain("smørbrød 🔥");
});

describe("leaves nothing behind", () => {
  test("for a new stack, even when the change set fails", async () => {
    const { aws, made } = await scripted();
    expect((await planOf(made)).action).toBe("create");
    aws.changeSet = {
      Status: "FAILED",
      StatusReason: "Unresolved resource dependencies [Jobs] in the Resources block",
    };
    expect(await made.fail(PLAN)).toMatch(/Unresolved resource dependencies.*\n.*app.yaml:2:3/);
    expect(aws.sent("CreateChangeSet").map(({ ChangeSetType }) => ChangeSetType)).toEqual(["CREATE", "CREATE"]);
    expect([aws.changeSets.size, aws.stack.StackStatus]).toEqual([0, "DELETE_COMPLETE"]);
  });

  test("after Ctrl-C while the change set is being made", async () => {
    const { aws, made } = await scripted();
    aws.changeSet = { Status: "CREATE_IN_PROGRESS" };
    const running = made.spawn(PLAN);
    await expect.poll(() => aws.sent("DescribeChangeSet").length, { timeout: 30_000 }).toBeGreaterThan(0);
    running.child.kill("SIGINT");
    expect(await running).toMatchObject({ code: 1, stderr: expect.stringContaining("Interrupted") });
    expect([aws.changeSets.size, aws.stack.StackStatus]).toEqual([0, "DELETE_COMPLETE"]);
  });

  test("but does not delete a placeholder that is another run's, or that has become a stack", async () => {
    const { aws, made } = await scripted();
    aws.deploy("REVIEW_IN_PROGRESS");
    await planOf(made);
    aws.deploy("DELETE_COMPLETE").hooks.DeleteChangeSet = () => aws.play([["app", "CREATE_IN_PROGRESS"]]);
    await planOf(made);
    expect(aws.sent("DeleteStack")).toEqual([]);
    expect(aws.sent("CreateChangeSet").map(({ ChangeSetType }) => ChangeSetType)).toEqual(["CREATE", "CREATE"]);
  });

  test("when there is nothing to do, which is success", async () => {
    const { aws, made } = await scripted();
    aws.deploy().changeSet = NO_CHANGES;
    for (const command of [`${PLAN} --exit-code`, "apply app.yaml --no-validate", "upsert app.yaml"]) {
      expect((await made.succeed(command)).stdout).toBe("No changes to app (account 123456789012, eu-west-1)\n");
    }
    expect([aws.changeSets.size, aws.sent("ExecuteChangeSet")]).toEqual([0, []]);
  });
});

describe("parameters", () => {
  const files = {
    "kombustion.yaml": "Environments: {live: {Parameters: {FromEnvironment: e, Undeclared: u}}}",
    "app.yaml": `Parameters:
  FromEnvironment: {Type: String}
  Kept: {Type: String, Default: changed}
  New: {Type: String, Default: fresh}
Resources: {}`,
  };
  const Parameters = [{ ParameterKey: "Kept", ParameterValue: "old" }];
  const flags = "-e live --stack-name app";

  test("plan keeps a deployed value, only for keys that the stack has, and says that a new default is not used", async () => {
    const { aws, made } = await scripted(files);
    aws.deploy("CREATE_COMPLETE", { Parameters });
    expect((await planOf(made, flags)).parameters).toEqual([
      { name: "FromEnvironment", after: "e", source: "environment", changes: true },
      { name: "Kept", before: "old", after: "old", source: "previous", changes: false, unusedDefault: "changed" },
      { name: "New", after: "fresh", source: "default", changes: true },
    ]);
    expect(aws.sent("CreateChangeSet")[0].Parameters).toEqual([
      { ParameterKey: "FromEnvironment", ParameterValue: "e" },
      { ParameterKey: "Kept", UsePreviousValue: "true" },
    ]);
  });

  test("upsert returns an omitted one to its default, and shows that", async () => {
    const { aws, made } = await scripted(files);
    aws.deploy("CREATE_COMPLETE", { Parameters });
    expect((await made.succeed(`upsert app.yaml ${flags}`)).stdout).toContain(
      "Kept: old -> changed  [from template default]",
    );
    expect(aws.sent("CreateChangeSet")[0].Parameters).toHaveLength(1);
  });

  test("one with no value is an error at its line, before anything is made", async () => {
    const { aws, made } = await scripted({ "app.yaml": files["app.yaml"] });
    expect(await made.fail(PLAN)).toMatch(/FromEnvironment has no value.*\n.*app.yaml:2:3/);
    expect(await made.fail(`${PLAN} -p FromEnvironment=${"x".repeat(4097)}`)).toContain("limit of 4096 bytes");
    expect(aws.mutations).toEqual([]);
  });
});

describe("nested stacks", () => {
  const files = {
    "app.yaml": `Resources:\n  Child: {Type: ${STACK}, Properties: {TemplateURL: "https://example.com/c.json"}}`,
  };

  test("their changes are shown as uncertain, and guarded", async () => {
    const { aws, made } = await scripted(files);
    aws.deploy().changeSet = {
      Changes: [change("Modify", "Child", { ResourceType: STACK, Replacement: "False", ChangeSetId: "inner" })],
      nested: { inner: [change("Modify", "Jobs", { Replacement: "True" })] },
    };
    expect((await made.succeed(PLAN)).stdout).toContain(
      "replace Child/Jobs (AWS::SQS::Queue)  [uncertain, holds data]",
    );
    expect((await made.run(APPLY)).stderr).toContain("Child/Jobs (AWS::SQS::Queue) holds data, and may be replaced");
    await made.succeed(`${APPLY} --allow-destroy Child`);
  });

  test("one that changes with no preview is pointed out", async () => {
    const { aws, made } = await scripted(files);
    aws.deploy().changeSet.Changes = [change("Modify", "Child", { ResourceType: STACK })];
    expect((await made.succeed(PLAN)).stderr).toContain("inside Child cannot be checked for loss of data");
  });

  test("if they cannot be previewed, the plan goes on without them and says so", async () => {
    const { aws, made } = await scripted(files);
    aws.deploy().hooks.CreateChangeSet = ({ IncludeNestedStacks }) => {
      aws.changeSet = IncludeNestedStacks
        ? { Status: "FAILED", StatusReason: "Nested change set x was not successfully created" }
        : {};
    };
    expect((await made.succeed(PLAN)).stderr).toContain("Not all changes inside nested stacks can be previewed");
    expect(aws.changeSets.size).toBe(0);
  });
});

test("a capability that only CloudFormation can foresee is added, and shown", async () => {
  const { aws, made } = await scripted();
  aws.hooks.CreateChangeSet = ({ Capabilities }) => {
    if (!Capabilities)
      throw new Refusal("InsufficientCapabilitiesException", "Requires capabilities : [CAPABILITY_NAMED_IAM]");
  };
  expect((await planOf(made)).capabilities).toEqual(["CAPABILITY_NAMED_IAM"]);
  expect(await made.fail("upsert app.yaml")).toContain("Pass --iam");
});

test("what a plugin made that the sandbox cannot make safe is called out", async () => {
  const sly = `Sly: { parse: ({ name, properties }) => ({ Transform: "Macro", Attributes: { Key: "{{resolve:ssm:leak}}" }, Resources: {
    [name]: { Type: "AWS::IAM::Role", Properties: { Own: properties.Own, Description: "{{resolve:secretsmanager:db}}" } },
    Hook: { Type: "Custom::Hook" }, Scale: { Type: "AWS::AutoScaling::ScalingPolicy" } } }) }`;
  const { aws, made } = await scripted({
    "p.ts": pluginSource(EMIT + sly),
    "app.yaml": `Resources:
  It: {Type: Acme::Sly, Properties: {Own: "{{resolve:ssm:mine}}"}}
  Mine: {Type: AWS::IAM::Role, Properties: {Description: !GetAtt It.Key}}`,
  });
  const types = {
    It: "AWS::IAM::Role",
    Hook: "Custom::Hook",
    Scale: "AWS::AutoScaling::ScalingPolicy",
    Mine: "AWS::IAM::Role",
  };
  aws.changeSet.Changes = Object.entries(types).map(([id, ResourceType]) => change("Add", id, { ResourceType }));
  expect((await planOf(made, "--load-plugin p.ts")).callouts.map(({ kind, subject }) => `${kind}: ${subject}`)).toEqual(
    [
      "IAM: It (AWS::IAM::Role)",
      "dynamic reference: {{resolve:secretsmanager:db}} in It",
      "custom resource: Hook (Custom::Hook)",
      "dynamic reference: {{resolve:ssm:leak}} in Mine",
      "transform: Macro",
    ],
  );
});

test("in Markdown, values stay inside the code block", async () => {
  const { aws, made } = await scripted();
  aws.deploy().changeSet.Changes = [
    change("Modify", "Jobs", { Replacement: "True", Details: [detail("A", "x", "\n```\n@all <b>")] }),
  ];
  const lines = (await made.succeed(`${PLAN} --format markdown`)).stdout.trimEnd().split("\n");
  expect(lines[0]).toBe("### Update `app` (account 123456789012, `eu-west-1`)");
  expect(lines).toContain("> **Removes or replaces resources that hold data:** `Jobs`");
  expect(lines.filter((line) => line.startsWith("`"))).toEqual(["````diff", "````", "```mermaid", "```"]);
  expect(lines[lines.indexOf("````") - 1]).toContain("@all <b>");
  expect(lines.slice(lines.indexOf("````") + 1).join("\n")).toMatch(
    /^\n<details><summary>Graph<\/summary>\n\n```mermaid\nflowchart LR\n.*<b>! replace<\/b><br>Jobs<br>SQS::Queue[^`]*```\n\n<\/details>$/,
  );
});

test("an early validation's findings are fetched and placed, or their permission named", async () => {
  const { aws, made } = await scripted({
    "app.yaml": "Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: taken",
  });
  aws.changeSet = {
    Status: "FAILED",
    StatusReason: "The following hook(s)/validation failed: [AWS::EarlyValidation::ResourceExistenceCheck].",
  };
  const finding = {
    LogicalResourceId: "Jobs",
    ResourceType: "AWS::SQS::Queue",
    ValidationStatusReason: "taken already exists",
  };
  aws.hooks.DescribeEvents = () => ({
    OperationEvents: [{}, { ...finding, ValidationPath: "/Resources/Jobs/Properties/QueueName" }],
  });
  expect(await made.fail(PLAN)).toMatch(/taken already exists.*\n.*app.yaml:5:7/);
  aws.hooks.DescribeEvents = () => {
    throw new Refusal("AccessDenied", "No.", 403);
  };
  expect(await made.fail(PLAN)).toMatch(/cloudformation:DescribeEvents[\s\S]*ResourceExistenceCheck/);
});

test("a stack that imports from another is planned alone, and the other is not touched", async () => {
  const { aws, made } = await scripted({
    "app.yaml": "Resources:\n  Jobs: {Type: AWS::SQS::Queue, Properties: {QueueName: !ImportValue base-Name}}",
  });
  aws.deploy().deploy("UPDATE_IN_PROGRESS", {}, "base");
  await made.succeed(PLAN);
  expect(aws.sent("CreateChangeSet")[0].TemplateBody).toContain('{"Fn::ImportValue":"base-Name"}');
  expect(aws.calls.filter(({ StackName }) => StackName?.includes("base"))).toEqual([]);
});
