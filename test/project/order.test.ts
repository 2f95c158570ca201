import { expect, test } from "vitest";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { APP, manifest, NETWORK, STACKS, shopFiles, TOPIC, WEB } from "../support/shop.js";

const orderOf = async (made, flags = "") =>
  (await made.succeed(`generate --stdout -e test${flags}`)).stdout.match(/(?<=^# )\S+/gm);

test("generate writes each stack under its key, and validate checks the playbooks too", async () => {
  const made = project(shopFiles(`${STACKS}\n  second: { Template: app.yaml, Environments: live }\n${WEB}`));
  expect((await made.succeed("generate")).stderr.match(/\w+\.yaml/g)).toEqual([
    "network.yaml",
    "app.yaml",
    "second.yaml",
  ]);
  expect(await orderOf(made)).toEqual(["network", "app"]);
  expect(await orderOf(made, " --skip network")).toEqual(["app"]);
  made.write({ "app.yaml": APP.replace("VpcId: !Ref Vpc", "VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24") });
  expect((await made.succeed("validate -e test")).stderr).toContain("No errors in 2 stacks and 1 playbook.");
  made.write({
    "site.yml": play("- !echo { msg: a }").replace("[all]", "[webs]"),
    "network.yaml": NETWORK.replace("CidrBlock", "Block"),
  });
  const { diagnostics } = JSON.parse((await made.run("validate -e test --json")).stdout);
  expect(new Set(diagnostics.filter(({ severity }) => severity === "error").map(({ file }) => file))).toEqual(
    new Set(["network.yaml", "site.yml"]),
  );
});

test("imports are matched to exports through parameters, mappings and conditions, within a region", async () => {
  const exporting = (name) =>
    `Parameters: { Stage: { Type: String, Default: blue } }\n${TOPIC}Outputs: { A: { Value: a, Export: { Name: ${name} } } }`;
  const made = project({
    "kombustion.yaml": manifest(`Region: eu-west-1
Stacks:
  user: { Template: user.yaml, Parameters: { From: Shop-sub-test } }
  untaken: { Template: untaken.yaml }
  abroad: { Template: sub.yaml, Region: us-east-1, StackName: Shop-sub-test }
  mapped: { Template: mapped.yaml }
  sub: { Template: sub.yaml }`),
    "user.yaml": `Parameters: { From: { Type: String } }
Mappings: { Names: { eu-west-1: { Topic: blue:topic } } }
Conditions: { Same: !Equals [!Ref From, x], Other: !Not [!Condition Same] }
Resources:
  A:
    Type: AWS::SNS::Topic
    Properties:
      A: { Fn::ImportValue: !Sub ["\${Stack}-a", { Stack: !Ref From }] }
      B: !If [Other, { Fn::ImportValue: !FindInMap [Names, !Ref AWS::Region, Topic] }, !ImportValue untaken]
  B: { Type: AWS::SNS::Topic, Condition: Same, Properties: { A: !ImportValue untaken } }`,
    "sub.yaml": exporting('!Sub "${AWS::StackName}-a"'),
    "mapped.yaml": exporting('!Join [":", [!Ref Stage, topic]]'),
    "untaken.yaml": exporting("untaken"),
  });
  expect(await orderOf(made)).toEqual(["sub", "mapped", "user", "untaken", "abroad"]);
});

test("a cycle is shown as its path, with the line of each link", async () => {
  const made = project({
    ...shopFiles(`${STACKS}\n  news: { Template: topic.yaml, DependsOn: [web] }\n${WEB}`),
    "network.yaml": `${NETWORK}  Loop: { Value: !ImportValue news }`,
    "topic.yaml": `${TOPIC}Outputs: { A: { Value: a, Export: { Name: news } } }`,
  });
  const said = await made.fail("generate -e test");
  expect(said).toContain("app -> network -> news -> web -> app");
  expect(said).toMatch(
    /app uses network.VpcId\n.*kombustion.yaml:4:\d+\n +network imports news from news\n.*network.yaml:7/,
  );
  expect(made.has("compiled")).toBe(false);
});

test("a chain of 3,000 entries is ordered", async () => {
  const entries = Array.from(
    { length: 3000 },
    (_, at) => `  p${at}: { Playbook: site.yml, DependsOn: ${at < 2999 ? `p${at + 1}` : "last"} }`,
  );
  const made = project(
    shopFiles(
      `Stacks:\n  first: { Template: topic.yaml, DependsOn: p0 }\n  last: { Template: topic.yaml }\nPlaybooks:\n${entries.join("\n")}`,
    ),
  );
  expect(await orderOf(made)).toEqual(["last", "first"]);
});

test("each slip in an entry is refused at its line, with what to do", async () => {
  const app = (rest) => `Stacks:\n  network: { Template: network.yaml }\n  app: { Template: app.yaml, ${rest} }`;
  const secret = `${NETWORK.replace("Default:", "NoEcho: true, Default:")}  Range: { Value: !Ref Cidr }`;
  const cases = [
    [app("Parameters: { Vpc: !Output netwrok.VpcId }"), /not among Stacks(.*\n)+.*:5:.*\n.*Did you mean network/],
    [app("Parameters: { Vpc: !Output network.VpcID }"), /has no output VpcID(.*\n)+.*Did you mean VpcId/],
    [app("Parameters: { Vpc: !Output network }"), /a stack's key, a dot/],
    [app("Parameters: { Vpc: !GetAtt network.VpcId }"), /!GetAtt has no meaning(.*\n)+.*!Output network.VpcId/],
    [app("Parameters: { Vcp: !Output network.VpcId }"), /does not declare the parameter Vcp(.*\n)+.*Did you mean Vpc/],
    [app("Parameters: { Vpc: !Call [!Output network.VpcId] }"), /cannot be the name of a function/],
    [app("Parameters: !Call [merge, { Vpc: !Output network.VpcId }]"), /a whole map cannot use !Output/],
    [app("Parameters: { Vpc: !Output network.Range }"), /Vpc must be NoEcho too/, { "network.yaml": secret }],
    [
      app("Parameters: { Vpc: !Output network.VpcId }"),
      /\{\{ .Vpc \}\} is worked out(.*\n)+.*Use !Ref Vpc/,
      { "app.yaml": `${APP}Description: "{{ .Vpc }}"` },
    ],
    [
      app("Parameters: { Vpc: !Output network.VpcId }"),
      /when param is worked out/,
      { "app.yaml": `${APP}Description: !Call [param, Vpc]` },
    ],
    [app("DependsOn: [nework]"), /depends on nework(.*\n)+.*Did you mean network/],
    [app("DependsOn: app"), /app -> app/],
    [app("Environments: [tset]"), /environment tset(.*\n)+.*Did you mean test/],
    [app("Region: { lve: us-east-1 }"), /environment lve/],
    [app("Region: !Call [lookup, region]"), /only Parameters can have calls/],
    [app("StackName: Shop-network-test"), /would both be the stack Shop-network-test/],
    [app("Parameter: {}"), /Did you mean Parameters/],
    [`${STACKS.replace("network.yaml", "network.yaml, Environments: live")}`, /network, which is not part of test/],
    ["Stacks: { app: app.yaml }", /Template: stacks\/app.yaml/],
    ["Stacks: { app: { Template: nowhere.yaml } }", /nowhere.yaml/],
    ["Stacks: { a.b: { Template: app.yaml } }", /cannot be the key/],
    [`${STACKS}\nPlaybooks: { app: { Playbook: site.yml } }`, /both a stack and a playbook/],
    ["", /the manifest has no Stacks or Playbooks/],
  ];
  await Promise.all(
    cases.map(async ([entries, pattern, files]) =>
      expect(await project({ ...shopFiles(entries), ...files }).fail("generate -e test")).toMatch(pattern),
    ),
  );
});

test("flags that do not fit are refused", async () => {
  const made = project(shopFiles());
  expect(await made.fail("generate --only nework")).toContain("Did you mean network?");
  expect(await made.fail("generate app.yaml --only app")).toContain("--only is for the whole project");
  expect(await made.fail("generate --stack-name x")).toContain("--stack-name is for one file");
  expect(await made.fail("plan")).toContain("one must be chosen with -e");
  expect(await made.fail("delete --only app -e test")).toContain("--only is for --all");
});

test("an error never quotes a line that gives parameters or variables", async () => {
  const made = project(
    shopFiles(`${STACKS}\nPlaybooks:\n  web:\n    Playbook: site.yml\n    Vars:\n      key: !Call [nope, hunter2]`),
  );
  const said = await made.fail("validate --only web");
  expect(said).toMatch(/kombustion.yaml:10/);
  expect(said).not.toContain("hunter2");
});

test("an import that is nearly an export, or is another environment's, is warned of", async () => {
  const made = project({
    ...shopFiles("Stacks: { network: { Template: network.yaml }, user: { Template: topic.yaml } }"),
    "network.yaml": `${NETWORK}  Shared: { Value: a, Export: { Name: !Sub "\${AWS::StackName}-vpc" } }`,
    "topic.yaml": `${TOPIC}Outputs:\n${["Shop-network-live-vpc", "Shop-network-test-vcp", "central-dns"].map((name, at) => `  A${at}: { Value: !ImportValue ${name} }\n`).join("")}`,
  });
  const { stderr } = await made.succeed("generate -e test");
  expect(stderr.match(/(?<=exports )\S+|(?<=Did you mean )\S+/g)).toEqual([
    "Shop-network-live-vpc.",
    "Shop-network-test-vpc?",
    "Shop-network-test-vcp.",
    "Shop-network-test-vpc?",
  ]);
  expect((await made.succeed("generate user -e test")).stderr).toBe("Wrote compiled/user.yaml\n");
});

test("a StackName that two environments would share is warned of", async () => {
  const made = project(shopFiles("Stacks: { news: { Template: topic.yaml, StackName: news } }"));
  expect((await made.succeed("generate -e test")).stderr).toContain("news is the stack news in live too");
  made.write({ "kombustion.yaml": made.read("kombustion.yaml").replace("live: {}", "live: { Region: us-east-1 }") });
  expect((await made.succeed("generate -e test")).stderr).not.toContain("warning");
});
