import { expect, test } from "vitest";
import { EMIT, QUEUE, withPlugin } from "../support/plugins.js";

const STORE = `Store: { parse: ({ name }) => ({
  Conditions: { [name + "Big"]: { "Fn::Equals": [1, 1] } },
  Resources: {
    [name]: { Type: "AWS::RDS::DBInstance", DependsOn: name + "Logs", Metadata: { Plugin: 1 } },
    [name + "Logs"]: { Type: "AWS::Logs::LogGroup", DeletionPolicy: "Retain" },
    [name + "Extra"]: { Type: "AWS::SNS::Topic", Condition: name + "Big" },
  },
  Outputs: { [name + "Id"]: { Value: ref(name) }, [name + "ExtraId"]: { Condition: name + "Big", Value: ref(name + "Extra") } },
}) },`;

const each = (section, key) => Object.values(section).map((entry) => entry[key]);

test("Condition reaches resources and outputs, and joins an inner one", async () => {
  const template = "Conditions: {Live: !Equals [a, a]}\nResources:\n  Db: {Type: Acme::Store, Condition: Live}";
  const { Conditions, Resources, Outputs } = await withPlugin(STORE, template).expand();
  expect(each(Resources, "Condition")).toEqual(["Live", "Live", "LiveAndDbBig"]);
  expect(each(Outputs, "Condition")).toEqual(["Live", "LiveAndDbBig"]);
  expect(Conditions.LiveAndDbBig).toEqual({ "Fn::And": [{ Condition: "Live" }, { Condition: "DbBig" }] });
});

test("policies reach everything, and Snapshot only the types that support it", async () => {
  const { Resources } = await withPlugin(
    STORE,
    `Resources:
  A: {Type: Acme::Store, DeletionPolicy: Snapshot, UpdateReplacePolicy: Retain}
  B: {Type: Acme::Store, DeletionPolicy: !If [Live, Snapshot, Delete]}`,
  ).expand();
  const choice = (policy) => ({ "Fn::If": ["Live", policy, "Delete"] });
  expect(each(Resources, "DeletionPolicy")).toEqual([
    "Snapshot",
    "Retain",
    undefined,
    choice("Snapshot"),
    choice("Retain"),
    choice("Delete"),
  ]);
  expect(each(Resources, "UpdateReplacePolicy").slice(0, 3)).toEqual(["Retain", "Retain", "Retain"]);
});

test("DependsOn reaches all it generated, and DependsOn it means all but the conditional", async () => {
  const { Resources } = await withPlugin(
    STORE + QUEUE,
    `Resources:
  Jobs: {Type: Acme::Queue}
  Db: {Type: Acme::Store, DependsOn: Jobs, Condition: Live}
  After: {Type: AWS::SNS::Topic, DependsOn: [Db, DbLogs, Plain]}
  Plain: {Type: AWS::SNS::Topic, DependsOn: JobsDead}`,
  ).expand();
  const jobs = ["Jobs", "JobsDead"];
  expect(each(Resources, "DependsOn").slice(2)).toEqual([
    ["DbLogs", ...jobs],
    jobs,
    jobs,
    ["Db", "DbLogs", "Plain"],
    "JobsDead",
  ]);
});

test("other attributes reach the resource of the same name", async () => {
  const template = `Resources:
  Jobs: {Type: Acme::Queue}
  Db: {Type: Acme::Store, Metadata: {Mine: !GetAtt Jobs.DeadArn}, UpdatePolicy: {A: 1}, Connectors: {B: 2}}`;
  const { Resources } = await withPlugin(STORE + QUEUE, template).expand();
  expect(Resources.Db).toMatchObject({
    Metadata: { Plugin: 1, Mine: { "Fn::GetAtt": ["JobsDead", "Arn"] } },
    UpdatePolicy: { A: 1 },
    Connectors: { B: 2 },
  });
  expect(Object.keys(Resources.DbLogs)).toEqual(["Type", "DeletionPolicy"]);
});

test("an attribute that would be lost is an error", async () => {
  const template = `Resources:
  A: {Type: Acme::Emit, Metadata: {a: 1}}
  B: {Type: Acme::Queue, LogicalIDs: {}, Retries: 2}
  C: {Type: Acme::Queue, Properties: [a], Condition: !Equals [a, b]}`;
  const said = await withPlugin(EMIT + QUEUE, template).refuse();
  for (const cause of [
    "Metadata has nowhere to go",
    "Did you mean LogicalIds?",
    "Indent it under Properties",
    "Properties must be a map, not a list",
    "Condition must be the name of a condition",
  ]) {
    expect(said).toContain(cause);
  }
});
