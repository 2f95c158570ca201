import { expect, test } from "vitest";
import { EMIT, QUEUE, withPlugin } from "../support/plugins.js";

const arn = (id) => ({ "Fn::GetAtt": [id, "Arn"] });

test("LogicalIds renames resources and rewrites every kind of reference", async () => {
  const { Resources, Outputs } = await withPlugin(
    QUEUE,
    `Resources:
  Jobs: {Type: Acme::Queue, LogicalIds: {Jobs: OldQueue, JobsDead: OldDead}, Metadata: {a: 1}}
  After: {Type: AWS::SNS::Topic, DependsOn: Jobs}
  Last: {Type: AWS::SNS::Topic, DependsOn: JobsDead}
Outputs:
  All: [!Ref Jobs, !GetAtt Jobs.DeadArn, !GetAtt JobsDead.Arn, !Sub "\${Jobs} \${Jobs.Arn}", !Ref OldDead]`,
  ).expand();
  expect(Object.keys(Resources)).toEqual(["OldQueue", "OldDead", "After", "Last"]);
  expect(Resources.OldQueue).toMatchObject({
    Metadata: { a: 1 },
    Properties: { RedrivePolicy: { deadLetterTargetArn: arn("OldDead") } },
  });
  expect([Resources.After.DependsOn, Resources.Last.DependsOn]).toEqual([["OldQueue", "OldDead"], "OldDead"]);
  expect(Outputs.All).toEqual([
    { Ref: "OldQueue" },
    arn("OldDead"),
    arn("OldDead"),
    { "Fn::Sub": "${OldQueue} ${OldQueue.Arn}" },
    { Ref: "OldDead" },
  ]);
});

test("IDs can be swapped, and moved out of the way of the user's own", async () => {
  const { Resources, Outputs } = await withPlugin(
    QUEUE,
    `Resources:
  A: {Type: Acme::Queue, LogicalIds: {A: ADead, ADead: A}}
  B: {Type: Acme::Queue, LogicalIds: {BDead: Moved}}
  BDead: {Type: AWS::SNS::Topic}
Outputs: {All: [!GetAtt A.DeadArn, !GetAtt A.Arn, !GetAtt BDead.Arn, !GetAtt B.DeadArn]}`,
  ).expand();
  expect(Resources.ADead.Properties.RedrivePolicy.deadLetterTargetArn).toEqual(arn("A"));
  expect(Outputs.All).toEqual([arn("A"), arn("ADead"), arn("BDead"), arn("Moved")]);
});

test("Overrides is a merge patch, applied last, in which an intrinsic is one value", async () => {
  const made = withPlugin(
    QUEUE,
    `Resources:
  Other: {Type: Acme::Queue}
  Jobs:
    Type: Acme::Queue
    DeletionPolicy: Retain
    LogicalIds: {JobsDead: Old}
    Overrides:
      Jobs:
        DependsOn: Other
        Properties:
          Version: 1.10
          Own: !GetAtt Jobs.DeadArn
          RedrivePolicy: {deadLetterTargetArn: !Ref Other, maxReceiveCount: null}
      JobsDead: {DeletionPolicy: null, Condition: Live, Properties: {DelaySeconds: 5}}
  After: {Type: AWS::SNS::Topic, DependsOn: Jobs}`,
  );
  const { Resources } = await made.expand();
  expect(Resources.Jobs).toEqual({
    Type: "AWS::SQS::Queue",
    DeletionPolicy: "Retain",
    DependsOn: ["Other", "OtherDead"],
    Properties: { Version: 1.1, Own: arn("Old"), RedrivePolicy: { deadLetterTargetArn: { Ref: "Other" } } },
  });
  expect(Resources.Old).toEqual({ Type: "AWS::SQS::Queue", Condition: "Live", Properties: { DelaySeconds: 5 } });
  expect(Resources.After.DependsOn).toBe("Jobs");
  expect((await made.succeed("generate stack.yaml --load-plugin plugin.ts --stdout")).stdout).toContain(
    "Version: 1.10\n",
  );
});

test("a null override removes a resource, unless something still refers to it", async () => {
  const template = (more) => `Resources:
  Jobs: {Type: Acme::Queue, Overrides: {JobsDead: null${more}}}
  After: {Type: AWS::SNS::Topic, DependsOn: Jobs}`;
  expect(await withPlugin(QUEUE, template("")).refuse()).toContain("removes JobsDead, but Resources.Jobs.Properties");
  expect((await withPlugin(QUEUE, template(", Jobs: {Properties: null}")).expand()).Resources).toEqual({
    Jobs: { Type: "AWS::SQS::Queue" },
    After: { Type: "AWS::SNS::Topic", DependsOn: "Jobs" },
  });
});

test("unknown, invalid, clashing and ambiguous IDs are errors", async () => {
  const said = await withPlugin(
    QUEUE + EMIT,
    `Resources:
  A: {Type: Acme::Queue, LogicalIds: {ADaed: X}}
  B: {Type: Acme::Queue, Overrides: {BDaed: {}}}
  C: {Type: Acme::Queue, LogicalIds: {CDead: not-an-id}}
  D: {Type: Acme::Queue, LogicalIds: {DDead: D}}
  E: {Type: Acme::Queue, LogicalIds: {EDead: Old}, Overrides: {Old: {}}}
  F: {Type: Acme::Queue, LogicalIds: {FDead: Taken}}
  Taken: {Type: AWS::SNS::Topic}
  G: {Type: Acme::Queue, LogicalIds: {GDead: Moved}, Properties: {Retries: !Ref GDead}}
  GDead: {Type: AWS::SSM::Parameter}`,
  ).refuse();
  for (const cause of [
    /LogicalIds names ADaed.*\n.*stack.yaml:2:39(.*\n)+?.*Did you mean ADead/,
    /Overrides names BDaed(.*\n)+?.*Did you mean BDead/,
    /LogicalIds.CDead is not a logical ID/,
    /two resources the ID D\./,
    /Use its generated ID, EDead/,
    /Resources.Taken is defined twice/,
    /GDead in its properties could mean/,
  ]) {
    expect(said).toMatch(cause);
  }
});

test("Fn::Transform is merged in beside other keys, and a freed resource can be depended on", async () => {
  const { Resources } = await withPlugin(
    QUEUE + EMIT,
    `Resources:
  Jobs: {Type: Acme::Queue, Fn::Transform: {Name: A}, Overrides: {Jobs: {Properties: {Fn::Transform: {Name: B}}}}}
  R: {Type: Acme::Emit, Properties: {Resources: {Z: {Type: AWS::SNS::Topic, Condition: C}}}, Overrides: {Z: {Condition: null}}}
  W: {Type: AWS::SNS::Topic, DependsOn: R}`,
  ).expand();
  expect([Resources.Jobs, Resources.Jobs.Properties].map(Object.keys)).toEqual([
    ["Type", "Properties", "Fn::Transform"],
    ["RedrivePolicy", "Fn::Transform"],
  ]);
  expect(Resources.W.DependsOn).toBe("Z");
});

test("a reference to a parameter is not taken over by LogicalIds", async () => {
  const template = `Parameters: {QDead: {Type: Number}}
Resources:
  Q: {Type: Acme::Queue, Properties: {Retries: !Ref QDead}, LogicalIds: {QDead: Old}, Overrides: {Nope: {}}}`;
  expect(await withPlugin(QUEUE, template).refuse()).toMatch(
    /QDead in its properties could mean[\s\S]*Overrides names Nope/,
  );
});
