import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/project.js";

const role = (statements, more = "") =>
  `R: {Type: AWS::IAM::Role, Properties: {Policies: [{PolicyName: p, PolicyDocument: {Statement: [${statements}]}}], ${more}}}`;
const allow = (actions, resources = '"*"', more = "") =>
  `{Effect: Allow, Action: ${actions}, Resource: ${resources}, ${more}}`;
const one = (type, properties) => `R: {Type: ${type}, Properties: {${properties}}}`;

/** Each gives a template's resources, and then any other sections, from `pick(before, after)`. */
const CASES = {
  regrouped: (pick) => [role(pick(allow("[a, b]"), `${allow("b")}, ${allow("[a]")}`))],
  widened: (pick) => [role(pick(allow("[a, b]", "x"), `${allow("c", "z")}, ${allow("[a, b]", "[x, w]")}`))],
  unconditional: (pick) => [role(allow("a", "x", pick("Condition: {Bool: {tls: true}}", "")))],
  unrestricted: (pick) => [
    role(
      pick("{Effect: Deny, NotAction: [b, a], Resource: x}", ""),
      pick("PermissionsBoundary: edge", "ManagedPolicyArns: [admin]"),
    ),
  ],
  branch: (pick) => [role(`!If [Live, ${allow("a")}, ${pick("!Ref AWS::NoValue", allow("b"))}]`)],
  bucket: (pick) => [
    one(
      "AWS::S3::BucketPolicy",
      `Bucket: b, PolicyDocument: {Statement: ${allow("get", "x", `Principal: ${pick("{AWS: [me]}", '"*"')}`)}}`,
    ),
  ],
  attached: (pick) => [
    one("AWS::IAM::Policy", `Roles: [${pick("r", "r, s")}], PolicyDocument: {Statement: [${allow("a")}]}`),
  ],
  text: (pick) => [
    one(
      "AWS::Logs::ResourcePolicy",
      `PolicyDocument: !Sub '{"Statement": [{"Effect": "Allow", "Action": [${pick('"a"', '"a", "b"')}]}]}'`,
    ),
  ],
  joined: (pick) => [one("AWS::KMS::Key", `KeyPolicy: !Join ["", [${pick("a", "b")}]]`)],
  lambda: (pick) => [
    one("AWS::Lambda::Permission", `Action: run, FunctionName: f, Principal: s3, ${pick("SourceArn: b", "")}`),
  ],
  sam: (pick) => [
    one(
      "AWS::Serverless::Function",
      `Policies: [${pick("", `Admin, {S3CrudPolicy: {BucketName: b}}, {Statement: [${allow("a")}]}`)}]`,
    ),
  ],
  members: (pick) => [one("AWS::IAM::UserToGroupAddition", `GroupName: g, Users: [${pick("a", "a, b")}]`)],
  indirect: (pick) => [
    role(`!If [Wide, ${allow("a", "!FindInMap [Arns, a, b]")}, !Ref AWS::NoValue]`),
    `Parameters: {P: {Type: String, Default: ${pick("a", "b")}}}\nConditions: {Wide: !Equals [!Ref P, b]}\nMappings: {Arns: {a: {b: ${pick("x", "z")}}}}`,
  ],
  firewall: (pick) => [
    one("AWS::WAFv2::WebACL", `Rules: [{Name: r, Action: {Block: {}}, Statement: {Limit: ${pick(1, '"1"')}}}]`),
  ],
  tags: (pick) => [
    one(
      "AWS::SNS::Topic",
      `Tags: [${pick("{Key: a, Value: 1}, {Key: b, Value: 1}", "{Key: z, Value: 1}, {Key: a, Value: 2}")}]`,
    ),
  ],
  script: (pick) => [
    one("AWS::EC2::Instance", `UserData: {Fn::Base64: !Sub "1\\n2\\n3\\n4\\n${pick("old", "new")}\\n"}`),
  ],
  loop: (pick) => [
    `Fn::ForEach::Tables: [Id, [${pick("A, B", "A")}], {"T\${Id}": {Type: AWS::DynamoDB::Table, DeletionPolicy: Retain}}]`,
  ],
  ids: (pick) => [
    `${pick("Old", "New")}: {Type: AWS::SNS::Topic}, R: {Type: ${pick("AWS::S3::Bucket", "AWS::SQS::Queue")}}`,
  ],
};

const made = new Project();
let [stacks, text] = [{}, ""];

function write(side) {
  for (const [name, build] of Object.entries(CASES)) {
    const [resources, sections = ""] = build((...sides) => sides[side]);
    made.write({ [`${name}.yaml`]: `Resources: {${resources}}\n${sections}` });
  }
}

beforeAll(async () => {
  write(0);
  await made.exec("sh", [
    "-ec",
    "git init -q; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm first",
  ]);
  write(1);
  const json = JSON.parse((await made.succeed("diff --json")).stdout);
  stacks = Object.fromEntries(json.stacks.map((stack) => [stack.name.replace(".yaml", ""), stack]));
  text = (await made.succeed("diff")).stdout;
});
afterAll(() => made.remove());

/** The marked lines under one of a stack's headings. */
function lines(name, heading) {
  const stack = text.split(/^Change /m).find((part) => part.startsWith(`${name}.yaml`));
  const section = stack.split("\n\n").find((part) => part.startsWith(`  ${heading}`)) ?? "";
  return (section.match(/^[-+~!].*/gm) ?? []).map((line) => line.replace(/ +/g, " "));
}

test.each(
  Object.entries({
    regrouped: [],
    widened: ["+ Allow c on z", "+ Allow a, b on w"],
    unconditional: ["+ Allow a on x", '- Allow a on x if {"Bool":{"tls":true}}'],
    unrestricted: [
      "+ managed policy admin",
      '- Deny {"NotAction":["a","b"]} on x [a restriction goes]',
      "- permissions boundary edge [a restriction goes]",
    ],
    branch: ["+ Allow b on * when not Live"],
    bucket: ["+ Allow get on x to * attached to b", "- Allow get on x to AWS me attached to b"],
    attached: ["+ Allow a on * attached to s"],
    text: ["+ Allow b"],
    joined: ['+ policy {"Fn::Join":["",["b"]]}', '- policy {"Fn::Join":["",["a"]]}'],
    lambda: ["+ Allow run on f to s3", '- Allow run on f to s3 if {"SourceArn":"b"}'],
    sam: ["+ managed policy Admin", '+ SAM policy template {"S3CrudPolicy":{"BucketName":"b"}}', "+ Allow a on *"],
    members: ["~ see also, below: Users[1]"],
    indirect: ["~ its grants depend on Arns, which changes", "~ its grants depend on Wide, which changes"],
    firewall: [],
  }),
)("IAM: %s", (name, expected) => expect(lines(name, "IAM")).toEqual(expected));

test("lists are aligned, and maps in them are matched by name or likeness", () => {
  expect(lines("tags", "tags.yaml").slice(1)).toEqual([
    '+ Tags[0]: {"Key":"z","Value":1}',
    "~ Tags[1].Value: 1 -> 2",
    '- Tags[1]: {"Key":"b","Value":1}',
  ]);
  expect(stacks.widened.resources[0].changes.map(({ path }) => path.split("Document.")[1])).toEqual([
    "Statement[0]",
    "Statement[1].Resource",
  ]);
});

test("text is compared by line, and is told from a number", () => {
  expect(lines("script", "script.yaml").slice(1)).toEqual(["~ UserData.Fn::Base64.Fn::Sub:", "- | old", "+ | new"]);
  expect(lines("firewall", "firewall.yaml").at(-1)).toBe('~ Rules[0].Statement.Limit: 1 -> "1"');
});

test("other sections are compared", () => {
  expect(stacks.indirect.sections).toEqual([
    { section: "Parameters", changes: [{ path: "P.Default", before: "a", after: "b" }] },
    { section: "Mappings", changes: [{ path: "Arns.a.b", before: "x", after: "z" }] },
  ]);
});

test("logical IDs vanish from loops, by a rename, and with their type", () => {
  expect(stacks.loop.vanished).toEqual([
    { logicalId: "TB", type: "AWS::DynamoDB::Table", holdsData: true, oldResource: "retained" },
  ]);
  expect(stacks.ids.vanished).toMatchObject([
    { logicalId: "Old", holdsData: false, renamedTo: "New", hint: "To keep it, name it Old again." },
    { logicalId: "R", type: "AWS::S3::Bucket", holdsData: true, newType: "AWS::SQS::Queue" },
  ]);
});
