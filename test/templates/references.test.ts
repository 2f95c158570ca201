import fc from "fast-check";
import { expect, test } from "vitest";
import { readSub, rewriteSub } from "../../src/templates/sub.js";
import { EMIT, QUEUE, withPlugin } from "../support/plugins.js";

const getAtt = (...parts) => ({ "Fn::GetAtt": parts });

const VALUES = `Values: { parse: ({ name }) => ({
  Resources: { [name + "Inner"]: { Type: "AWS::SNS::Topic" } },
  Ref: ref(name + "Inner"),
  Attributes: { Port: 5432, Text: "a\${b}c", "Deep.Name": "deep", List: [ref(name + "Inner"), "x"], Map: { a: 1 } },
}) },
Pass: { parse: ({ properties }) => ({ Attributes: { Value: properties.Value } }) },`;

test("Ref and GetAtt go through the plugin's answers, else to the resource of the same name", async () => {
  const { Outputs, Resources } = await withPlugin(
    QUEUE + VALUES,
    `
Resources:
  Early: {Type: Acme::Queue, Properties: {Retries: !GetAtt Db.Port}}
  Jobs: {Type: Acme::Queue}
  Db: {Type: Acme::Values}
  Chain: {Type: Acme::Pass, Properties: {Value: !GetAtt Jobs.DeadArn}}
Outputs:
  All:
    - !Ref Jobs
    - !GetAtt Jobs.Arn
    - !GetAtt Jobs.DeadArn
    - {"Fn::GetAtt": Jobs.DeadArn}
    - !Ref Db
    - !GetAtt Db.Deep.Name
    - !Join [",", !GetAtt Db.List]
    - !GetAtt Chain.Value
    - !Ref Elsewhere`,
  ).expand();
  const dead = getAtt("JobsDead", "Arn");
  expect(Outputs.All).toEqual([
    { Ref: "Jobs" },
    getAtt("Jobs", "Arn"),
    dead,
    dead,
    { Ref: "DbInner" },
    "deep",
    { "Fn::Join": [",", [{ Ref: "DbInner" }, "x"]] },
    dead,
    { Ref: "Elsewhere" },
  ]);
  expect(Resources.Early.Properties.RedrivePolicy.maxReceiveCount).toBe(5432);
  expect(Object.keys(Resources)).toEqual(["Early", "EarlyDead", "Jobs", "JobsDead", "DbInner"]);
});

test("in Fn::Sub a scalar is inlined as text, an intrinsic becomes a variable, and local names win", async () => {
  const { Outputs } = await withPlugin(
    QUEUE + VALUES,
    `
Resources:
  Jobs: {Type: Acme::Queue}
  Db: {Type: Acme::Values}
Outputs:
  All:
    - !Sub "\${Db.Port}/\${Db.Text}/\${!Db.Port}/\${Jobs.Arn}/\${AWS::Region}"
    - !Sub "\${Jobs.DeadArn} \${Jobs.DeadArn} \${JobsDeadArn}"
    - !Sub ["\${Db} \${Other}", {Db: Jobs, Other: !Ref Db}]`,
  ).expand();
  expect(Outputs.All.map((value) => value["Fn::Sub"])).toEqual([
    "5432/a${!b}c/${!Db.Port}/${Jobs.Arn}/${AWS::Region}",
    ["${JobsDeadArn2} ${JobsDeadArn2} ${JobsDeadArn}", { JobsDeadArn2: getAtt("JobsDead", "Arn") }],
    ["${Db} ${Other}", { Db: "Jobs", Other: { Ref: "DbInner" } }],
  ]);
});

test("whatever text is inlined in Fn::Sub, CloudFormation would give that text", () => {
  const evaluate = (argument, known) => {
    const { text, variables } = readSub(argument);
    return text.replace(/\$\{(!?)([^}]*)\}/g, (_, literal, name) =>
      literal ? `\${${name}}` : (variables?.get(name) ?? known[name] ?? `<${name}>`),
    );
  };
  const pieces = (...choices) => fc.array(fc.constantFrom(...choices), { maxLength: 6 }).map((parts) => parts.join(""));
  const template = pieces("$", "{", "}", "a", "${A}", "${B}", "${C}", "${!A}");
  const value = pieces("$", "{", "}", "!", "a", "${C}");
  fc.assert(
    fc.property(template, value, value, (text, A, B) => {
      const known = { A, B };
      const rewritten = rewriteSub(text, (name) => (name in known ? { value: known[name] } : undefined));
      expect(evaluate(rewritten, {})).toBe(evaluate(text, known));
    }),
    { seed: 3, numRuns: Number(process.env.RUNS ?? 5000) },
  );
});

test("every bad reference is reported at its line, in one run", async () => {
  const said = await withPlugin(
    VALUES + EMIT,
    `Resources:
  Db: {Type: Acme::Values}
  A: {Type: Acme::Pass, Properties: {Value: !GetAtt B.Value}}
  B: {Type: Acme::Pass, Properties: {Value: !GetAtt A.Value}}
  C:
    Type: Acme::Emit
    Properties:
      Metadata:
        M: !GetAtt Db.Prot
Outputs:
  List: !Sub "\${Db.List}"
  Map: !Sub "\${Db.Map}"
  NoRef: !Ref A
  Circle: !GetAtt A.Value`,
  ).refuse();
  expect(said).toMatch(/Db \(Acme::Values\) has no attribute Prot.*\n.*stack.yaml:9:9(.*\n)+?.*Did you mean Port\?/);
  expect(said).toMatch(/\$\{Db.List\} is a list.*\n.*stack.yaml:11/);
  expect(said).toMatch(/\$\{Db.Map\} is a map.*\n.*stack.yaml:12/);
  expect(said).toMatch(/A \(Acme::Pass\) has no Ref.*\n.*stack.yaml:13/);
  expect(said).toContain("A.Value -> B.Value -> A.Value");
});

test("a resource's properties may use its own attributes", async () => {
  const template = `Resources:
  Jobs: {Type: Acme::Queue, Properties: {Retries: !GetAtt Jobs.DeadArn}, LogicalIds: {Jobs: A, JobsDead: B}}`;
  const { Resources } = await withPlugin(QUEUE, template).expand();
  expect(Resources.A.Properties.RedrivePolicy.maxReceiveCount).toEqual(getAtt("B", "Arn"));
});

test("inside a plugin's output, its own name means the generated resource, whatever Ref says", async () => {
  const parser = `Pair: { parse: ({ name }) => ({
    Resources: { [name]: { Type: "AWS::SNS::Topic" }, [name + "B"]: { Type: "AWS::SNS::Topic", DependsOn: name, Properties: { A: ref(name) } } },
    Ref: ref(name + "B"),
    Attributes: { Arn: getAtt(name, "Arn"), First: ref(name) },
  }) }`;
  const template = 'Resources:\n  P: {Type: Acme::Pair}\nOutputs: {All: [!Ref P, !GetAtt P.First, !Sub "${P.Arn}"]}';
  const { Resources, Outputs } = await withPlugin(parser, template).expand();
  expect(Resources.PB).toMatchObject({ DependsOn: "P", Properties: { A: { Ref: "P" } } });
  expect(Outputs.All).toEqual([{ Ref: "PB" }, { Ref: "P" }, { "Fn::Sub": "${P.Arn}" }]);
});

test("the user's references to a resource itself are told from the plugin's own", async () => {
  const parser = `Fn: { parse: ({ name, properties }) => ({
    Resources: { [name]: { Type: "AWS::Lambda::Function" }, Alias: { Type: "AWS::Lambda::Alias", Properties: { Of: getAtt(name, "Arn"), ...properties } } },
    Ref: ref("Alias"), Attributes: { Arn: ref("Alias") },
  }) }`;
  const template = 'Resources:\n  F: {Type: Acme::Fn, Properties: {X: !GetAtt F.Arn, Y: !Ref F, Z: !Sub "${F.Other}"}}';
  expect((await withPlugin(parser, template).expand()).Resources.Alias.Properties).toEqual({
    Of: getAtt("F", "Arn"),
    X: { Ref: "Alias" },
    Y: { Ref: "Alias" },
    Z: { "Fn::Sub": "${F.Other}" },
  });
});

test("a loop in a plugin resource's properties has its computed references resolved", async () => {
  const template = `Resources:
  Qa: {Type: Acme::Queue}
  E: {Type: Acme::Emit, Properties: {Metadata: {Env: {Fn::ForEach::L: [X, [a], {"K\${X}": {Fn::GetAtt: [!Sub "Q\${X}", DeadArn]}}]}}}}`;
  expect((await withPlugin(QUEUE + EMIT, template).expand()).Metadata.Env).toEqual({ Ka: getAtt("QaDead", "Arn") });
});
