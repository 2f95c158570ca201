import { expect, test, vi } from "vitest";
import { play } from "../support/playbooks.js";
import { APP, APPLY, manifest, NETWORK, outcomes, PLAN, STACKS, shop, WEB } from "../support/shop.js";

const parametersOf = (aws, name) => aws.named(name).state.values;

test("killed between two stacks, a second apply finishes the job", async () => {
  const { aws, made } = await shop(`${STACKS}\n${WEB}`);
  const running = made.spawn(APPLY);
  aws.hooks.CreateChangeSet = ({ StackName }) => {
    if (StackName === "Shop-app-test") running.child.kill("SIGKILL");
  };
  expect((await running).signal).toBe("SIGKILL");
  expect(aws.executed).toEqual(["Shop-network-test"]);
  aws.hooks = {};
  expect(outcomes(await made.succeed(`${APPLY} --json`))).toEqual({
    network: "unchanged",
    app: "changed",
    web: "changed",
  });
  expect(aws.executed).toEqual(["Shop-network-test", "Shop-app-test"]);
  expect(made.read("queue.txt")).toMatch(/^jobs-\d+\n$/);
});

test("a failure stops only what depends on it, and running again carries on", async () => {
  const { aws, made } = await shop(`${STACKS}\n  news: { Template: topic.yaml }\n${WEB}`);
  aws.failing.add("Shop-network-test");
  const first = await made.run(`${APPLY} --json`);
  expect(first.code).toBe(1);
  expect(outcomes(first)).toEqual({ network: "failed", app: "blocked", news: "changed", web: "blocked" });
  expect(first.stderr).toMatch(/network: .*The service said no(.*\n)+.*network.yaml:4/);
  expect(made.has("queue.txt")).toBe(false);
  const second = await made.converse("apply -e test --no-validate", [[/Apply this to test\?/, "y\n"]]);
  expect(second.stdout).toMatch(
    /network +stack +changed\s+app +stack +changed\s+news +stack +no changes\s+web +playbook +changed/,
  );
  expect(second.stdout.match(/\[y\/N\]/g)).toHaveLength(1);
});

test("an invalid template or playbook, or a missing parameter, stops the whole run before any change", async () => {
  const { aws, made } = await shop(
    `Stacks:
  invalid: { Template: bad.yaml }
  unfed: { Template: app.yaml }
  late: { Template: topic.yaml, DependsOn: broken }
  news: { Template: topic.yaml }
Playbooks:
  broken: { Playbook: broken.yml }`,
    {
      "bad.yaml": "Resources:\n  A: { Type: AWS::SQS::Queue, Properties: { Nope: 1 } }",
      "broken.yml": play("- !ecko {}"),
    },
  );
  const ended = await made.run("apply -e test --yes --json");
  expect(outcomes(ended)).toEqual({
    invalid: "failed",
    unfed: "failed",
    broken: "failed",
    late: "blocked",
    news: "changes",
  });
  expect([ended.code, aws.executed]).toEqual([1, []]);
  expect(JSON.parse(ended.stdout).diagnostics.at(-1).hint).toContain("--skip invalid,unfed,broken,late.");
  await made.succeed("apply -e test --yes --skip invalid,unfed,broken,late");
  expect(aws.live).toEqual(["Shop-news-test"]);
});

test("independent stacks run side by side, up to --parallel", async () => {
  const keys = ["a", "b", "c"];
  const { aws, made } = await shop(`Stacks:\n${keys.map((key) => `  ${key}: { Template: topic.yaml }`).join("\n")}`);
  aws.held = new Set(keys.map((key) => `Shop-${key}-test`));
  const running = made.spawn(`${APPLY} --parallel 2`);
  await vi.waitFor(() => expect(aws.executed).toHaveLength(2), 30_000);
  const polls = aws.sent("DescribeStacks").length;
  await vi.waitFor(() => expect(aws.sent("DescribeStacks").length).toBeGreaterThan(polls + 5), 30_000);
  expect(aws.executed.toSorted()).toEqual(["Shop-a-test", "Shop-b-test"]);
  aws.held.clear();
  expect((await running).code).toBe(0);
  expect(aws.executed).toHaveLength(3);
});

test("Ctrl-C begins nothing more, and says what still runs", async () => {
  const { aws, made } = await shop();
  aws.held.add("Shop-network-test");
  const running = made.spawn(`${APPLY} --json`);
  await running.printed(/CREATE_IN_PROGRESS/);
  running.child.kill("SIGINT");
  const ended = await running;
  expect([ended.code, aws.executed]).toEqual([1, ["Shop-network-test"]]);
  expect(ended.stderr).toContain("still running on Shop-network-test");
  expect(outcomes(ended)).toEqual({ network: "cancelled", app: "cancelled" });
});

test("an import waits for its export, and is planned from the templates until that exists", async () => {
  const { aws, made } = await shop("Stacks:\n  user: { Template: topic.yaml }\n  network: { Template: network.yaml }");
  await made.succeed(APPLY);
  made.write({
    "network.yaml": `${NETWORK}  Shared: { Value: shared, Export: { Name: !Sub "\${AWS::StackName}-\${AWS::AccountId}" } }`,
    "topic.yaml": `Resources:
  News: { Type: AWS::SNS::Topic, Properties: { Tag: { Fn::ImportValue: !Sub "Shop-network-test-\${AWS::AccountId}" } } }`,
  });
  const { entries } = JSON.parse((await made.succeed(`${PLAN} --json`)).stdout);
  expect(entries[1]).toMatchObject({ name: "user", needs: ["network"], outcome: "uncertain" });
  expect(entries[1].plan.changes).toMatchObject([{ logicalId: "News", action: "change", uncertain: true }]);
  await made.succeed(APPLY);
  expect(aws.named("Shop-user-test").state.resources.News.properties).toEqual({ Tag: "shared" });

  made.write({ "network.yaml": NETWORK });
  expect((await made.run(PLAN)).stderr).toContain(
    "removes the export Shop-network-test-123456789012, which user imports",
  );

  made.write({ "network.yaml": "gone", "topic.yaml": "gone" });
  await made.succeed("delete --all -e test --yes");
  expect(aws.live).toEqual([]);
});

test("--only and --skip take the outputs of other stacks from what is deployed", async () => {
  const { aws, made } = await shop(`${STACKS}\n${WEB}`);
  const early = await made.run(`${APPLY} --only app`);
  expect([early.code, aws.executed]).toEqual([1, []]);
  expect(early.stderr).toContain("Apply it first, with --only network.");
  expect(outcomes(await made.succeed(`${PLAN} --only app --json`))).toEqual({ app: "uncertain" });
  await made.succeed(`${APPLY} --skip app,web`);
  await made.succeed(`${APPLY} --only app --only web`);
  expect(parametersOf(aws, "Shop-app-test").Vpc).toBe(aws.named("Shop-network-test").Outputs[0].OutputValue);
  expect(JSON.parse((await made.succeed("outputs app -e test --json")).stdout).QueueUrl).toBe(
    made.read("queue.txt").trim(),
  );
});

test("an entry's name, region, environments and parameters apply, and flags beat its parameters", async () => {
  const { aws, made } = await shop(`Stacks:
  network:
    Template: network.yaml
    StackName: { test: legacy, live: other }
    Region: { test: us-east-1 }
    Parameters: { Cidr: !Call [join, [!Call [get, !Call facts, stack], x], "-"] }
  app: { Template: app.yaml, Parameters: { Vpc: [!Output network.VpcId, !Call [upcase, !Output network.VpcId]] } }
  news: { Template: topic.yaml, Environments: [live] }`);
  await made.succeed(`${APPLY} --region eu-north-1`);
  expect(aws.live).toEqual(["legacy", "Shop-app-test"]);
  expect(parametersOf(aws, "legacy").Cidr).toBe("legacy-x");
  expect(parametersOf(aws, "Shop-app-test").Vpc).toMatch(/^vpc-(\d+),VPC-\1$/);
  const regions = aws.sent("ExecuteChangeSet").map(({ authorization }) => authorization.split("/")[2]);
  expect(regions).toEqual(["us-east-1", "eu-north-1"]);
  await made.succeed(`${APPLY} --only app -p Vpc=mine`);
  expect(parametersOf(aws, "Shop-app-test").Vpc).toBe("mine");
  expect(await made.fail("outputs network.yaml -e test")).toContain("[ambiguous-target]");
});

test("apply asks again when the real change set goes beyond what was shown", async () => {
  const { aws, made } = await shop();
  await made.succeed(APPLY);
  const args = "apply -e test --no-validate -p Cidr=10.1.0.0/16";
  const declined = await made.converse(args, [
    [/Apply this to test\?/, "y\n"],
    [/Apply this to Shop-app-test\?/, "n\n"],
  ]);
  expect(declined.code).toBe(1);
  expect(declined.stdout).toMatch(
    /change Subnet .*\[uncertain\].*Subnet would be replaced, and was planned to be changed/s,
  );
  expect(declined.stdout).toContain("Shop-app-test was not changed");
  expect(aws.executed.slice(2)).toEqual(["Shop-network-test"]);
  expect(aws.changeSets.size).toBe(0);
});

test("it needs --yes without a terminal, and leave to destroy data in that very stack", async () => {
  const { aws, made } = await shop();
  expect((await made.run("apply -e test --no-validate")).stderr).toContain("Pass --yes");
  expect(aws.live).toEqual([]);
  await made.succeed(APPLY);
  made.write({ "app.yaml": APP.replace("DelaySeconds: 1", "QueueName: jobs") });
  const refused = await made.run(`${APPLY} --allow-destroy network/Jobs`);
  expect([refused.code, aws.executed.length]).toEqual([1, 2]);
  expect(refused.stderr).toContain("pass --allow-destroy app/Jobs");
  await made.succeed(`${APPLY} --allow-destroy app/Jobs`);
  expect(aws.executed).toHaveLength(3);
});

test("an output is data, and one built from a secret stays secret", async () => {
  const secret = "hunter2-very-secret";
  const { aws, made } = await shop(
    `Stacks:
  vault: { Template: vault.yaml, Parameters: { Key: !Deferred [env, KEY] } }
  source: { Template: source.yaml }
  user: { Template: vault.yaml, Parameters: { Key: !Output source.Url } }
Playbooks:
  web:
    Playbook: site.yml
    Vars: { queue: !Output source.Tricky, url: !Output source.Url, key: !Deferred [env, KEY] }`,
    {
      "vault.yaml": `Parameters: { Key: { Type: String, NoEcho: true } }\nResources: { A: { Type: AWS::SNS::Topic, Properties: { Key: !Ref Key } } }`,
      "source.yaml": `Parameters: { Password: { Type: String, NoEcho: true } }
Resources: { A: { Type: AWS::SNS::Topic } }
Outputs: { Url: { Value: !Sub "db://\${Password}" }, Tricky: { Value: "{{ upcase 'a' }}" } }`,
      "templates/queue.hb": "{{ queue }} {{ url }} {{ key }}\n",
    },
  );
  const keyless = await made.run(`apply -e test --no-validate -p Password=${secret}`);
  expect(keyless.stderr).toMatch(
    /vault: env: the variable is not set \(KEY\)[\s\S]*web: env[\s\S]*Nothing was changed/,
  );
  const env = { KEY: "key-from-the-environment" };
  const said = [await made.succeed(`${APPLY} -p Password=${secret} --verbose`, { env })];
  expect(made.read("queue.txt")).toBe(`{{ upcase 'a' }} db://${secret} ${env.KEY}\n`);
  expect(parametersOf(aws, "Shop-user-test").Key).toBe(`db://${secret}`);
  said.push(
    await made.succeed(`${PLAN} --out plan.json --json --verbose`),
    await made.succeed(`${APPLY} --json`, { env }),
  );
  expect(JSON.stringify(said) + made.read("plan.json")).not.toMatch(/hunter2|key-from/);

  expect((await made.run(`${APPLY} --expect plan.json`, { env: { KEY: "" } })).stderr).toContain("[empty-secret]");
  await made.succeed(`${APPLY} --expect plan.json`, { env: { KEY: "rotated" } });
  expect(parametersOf(aws, "Shop-vault-test").Key).toBe("rotated");
  const unasked = await made.run("apply -e test --no-validate", { env });
  expect([unasked.code, parametersOf(aws, "Shop-vault-test").Key]).toEqual([1, "rotated"]);
  expect(unasked.stderr).toContain("Pass --yes");
});

test("hosts come from lists and comma-separated outputs, beside an inventory's variables", async () => {
  const { made } = await shop(
    `Stacks: { app: { Template: hosts.yaml } }
Playbooks:
  web: { Playbook: site.yml, Inventory: inventory, Hosts: { web: [one, !Output app.Hosts] } }
  odd: { Playbook: site.yml, Hosts: { web: !Output app.Odd } }`,
    {
      "hosts.yaml": `Resources: { A: { Type: AWS::SNS::Topic } }\nOutputs: { Hosts: { Value: "two, three," }, Odd: { Value: "-oProxyCommand=x" } }`,
      "inventory/group_vars/web": { jet_ssh_hostname: "localhost" },
      "site.yml": play("- !echo { msg: hello }").replace("[all]", "[web]"),
    },
  );
  const ended = await made.run(`${APPLY} --json`);
  expect(Object.keys(JSON.parse(ended.stdout).entries[1].recap.hosts)).toEqual(["one", "three", "two"]);
  expect(ended.stderr).toMatch(/odd: "-oProxyCommand=x" in web is not the name of a host.*\n.*kombustion.yaml:6/);
});

test("a stack that calls noop is never changed", async () => {
  const { aws, made } = await shop();
  await made.succeed(APPLY);
  made.write({ "network.yaml": `${NETWORK.replace("true", "false")}Statements: [!Call noop]` });
  expect(outcomes(await made.succeed(`${APPLY} --json`))).toEqual({ network: "noop", app: "unchanged" });
  expect(aws.executed).toHaveLength(2);
});

test("delete --all needs -e, asks, goes in reverse, and keeps what a stuck stack needs", async () => {
  const { aws, made } = await shop(`${STACKS}\n${WEB}`);
  await made.succeed(APPLY);
  made.write({ "kombustion.yaml": manifest(`${STACKS}\n  never: { Template: topic.yaml }\n${WEB}`) });
  const deleted = () =>
    aws
      .sent("DeleteStack")
      .slice(before)
      .map(({ StackName }) => StackName.split("/")[1]);
  const before = aws.sent("DeleteStack").length;
  expect(await made.fail("delete --all --yes")).toContain("[no-environment]");
  expect((await made.run("delete --all -e test --yes")).stderr).toContain("pass --allow-destroy app/Jobs");
  expect((await made.run("delete --all -e test --yes --allow-destroy network/Jobs")).code).toBe(1);
  const all = "delete --all -e test --allow-destroy app/Jobs";
  const unasked = await made.run(all);
  expect([unasked.code, deleted()]).toEqual([1, []]);
  expect(unasked.stdout).toMatch(/^app: Delete Shop-app-test .*remove Jobs \S+ +\[holds data\].*order: app, network/s);
  aws.failing.add("Shop-app-test");
  expect((await made.run(`${all} --yes`)).stdout).toMatch(/app +failed\n +network +kept/);
  expect((await made.converse(all, [[/Delete 2 stacks of test\?/, "y\n"]])).code).toBe(0);
  expect(deleted()).toEqual(["Shop-app-test", "Shop-app-test", "Shop-network-test"]);
});
