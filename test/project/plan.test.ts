import { expect, test } from "vitest";
import { play } from "../support/playbooks.js";
import { APP, APPLY, manifest, NETWORK, outcomes, PLAN, STACKS, shop, WEB } from "../support/shop.js";

const EXPECTING = `${APPLY} --expect plan.json`;

test("a first plan shows what it cannot know, and leaves nothing behind", async () => {
  const { aws, made } = await shop(
    `${STACKS}\n${WEB}\n  far: { Playbook: site.yml, Hosts: { web: !Output app.QueueUrl }, Vars: { queue: q } }`,
  );
  const { code, stdout } = await made.run(`${PLAN} --exit-code`);
  expect(code).toBe(2);
  expect(stdout).toContain("app: Create Shop-app-test (account 123456789012, eu-west-1)  [uncertain]");
  expect(stdout).toContain("Vpc: (unknown, known at apply)  [from network.VpcId]");
  expect(stdout).toMatch(
    /add Subnet \(AWS::EC2::Subnet\) {2}\[uncertain\]\n.*\n(.*\n)*\+ {3}add Alerts \(AWS::SNS::Topic\)\n/,
  );
  expect(stdout).toMatch(/web: Run site.yml on 1 host {2}\[uncertain\]\n\n\? {3}unknown Settings on localhost/);
  expect(stdout).toContain("far: Run site.yml  [uncertain: its hosts come from app.QueueUrl, known at apply]");
  expect(stdout).toMatch(/network +stack +to create\n +app +stack +to create; uncertain until network is applied/);
  expect([aws.live, aws.changeSets.size, made.has("queue.txt")]).toEqual([[], 0, false]);
  const markdown = (await made.succeed(`${PLAN} --format markdown`)).stdout;
  expect(markdown).toContain("| `app` | stack | to create; uncertain until `network` is applied |");
  expect(markdown).toContain("### `network`: Create `Shop-network-test`");
  expect(markdown).toMatch(/```mermaid\n.*\+ add<\/b><br>network.*\? uncertain<\/b><br>app.*VpcId.*```/s);
});

test("an output is unknown only if the plan may change it", async () => {
  const { made } = await shop(`${STACKS}\n${WEB}`);
  await made.succeed(APPLY);
  made.write({ "network.yaml": NETWORK.replace("true", "false") });
  expect(outcomes(await made.succeed(`${PLAN} --json`))).toEqual({
    network: "changes",
    app: "unchanged",
    web: "unchanged",
  });
  const replacing = await made.succeed(`${PLAN} --json -p Cidr=10.1.0.0/16`);
  const [, { plan }] = JSON.parse(replacing.stdout).entries;
  expect(plan).toMatchObject({ action: "update", uncertain: true, parameters: [{ name: "Vpc", unknown: true }] });
  expect(plan.changes).toMatchObject([
    { logicalId: "Subnet", uncertain: true, properties: [{ path: "VpcId", after: "(follows network.VpcId)" }] },
  ]);
  made.write({ "network.yaml": NETWORK.replace("!Ref Vpc", "!Ref Vpc, Export: { Name: vpc }") });
  expect(outcomes(await made.succeed(`${PLAN} --json`)).app).toBe("unchanged");
  made.write({
    "network.yaml": NETWORK.replace("!Ref Vpc", "!GetAtt Vpc.VpcId"),
    "app.yaml": APP.replace("Seconds: 1", "Seconds: !Ref Vpc"),
  });
  expect((await made.succeed(PLAN)).stdout).toContain(
    "Jobs (AWS::SQS::Queue)  [uncertain, holds data, and may turn out to be replaced]",
  );
});

test("a recorded plan lets its own changes through, from nothing and again", async () => {
  const { aws, made } = await shop(`${STACKS}\n${WEB}`);
  await made.succeed(`${PLAN} --out plan.json`);
  expect(await made.fail(`${EXPECTING} -e live`)).toContain("This plan is for the environment test");
  aws.failing.add("Shop-app-test");
  expect((await made.run(EXPECTING)).code).toBe(1);
  await made.succeed(EXPECTING);
  expect(made.read("queue.txt")).toMatch(/^jobs-/);
  expect(outcomes(await made.succeed(`${EXPECTING} --json`))).toEqual({
    network: "unchanged",
    app: "unchanged",
    web: "unchanged",
  });
});

test("--expect refuses anything beyond the plan, even with --yes, before it changes anything", async () => {
  const { aws, made } = await shop(`${STACKS}\n${WEB}`);
  await made.succeed(APPLY);
  const reviewed = {
    "network.yaml": NETWORK.replace("true", "false"),
    "app.yaml": APP.replace("Seconds: 1", "Seconds: 2"),
    "templates/queue.hb": "two\n",
  };
  await made.write(reviewed).succeed(`${PLAN} --out plan.json`);
  const app = reviewed["app.yaml"];
  const cases = [
    [{ "app.yaml": app.replace("Seconds: 2", "Seconds: 3") }, "Jobs is not defined as it was in the plan"],
    [
      { "app.yaml": app.replace("FifoTopic: false", "FifoTopic: true") },
      "Alerts would be changed, which was not planned",
    ],
    [{ "app.yaml": app.replace(/ {2}Alerts.*\n/, "") }, "Alerts would be removed, which was not planned"],
    [{ "app.yaml": `${app}  More: { Value: x }` }, "the output More would change"],
    [{ "app.yaml": `${app}Mappings: { A: { B: { C: d } } }` }, "Mappings"],
    [{ "templates/queue.hb": "three\n" }, 'on localhost, "test: Settings" would do what was not planned'],
    [{}, "the parameter Cidr has another value", " -p Cidr=10.9.0.0/16"],
    [{}, "the tag Team would change", " -t Team=x"],
    [{}, "the plan was for 123456789012/eu-west-1/Shop-app-test", " -r us-east-1"],
  ];
  for (const [files, reason, flags = ""] of cases) {
    const { code, stderr } = await made.write({ ...reviewed, ...files }).run(EXPECTING + flags);
    expect([code, aws.executed.length, aws.changeSets.size], reason).toEqual([1, 2, 0]);
    expect(stderr).toContain(reason);
  }
  // Somebody changed another property meanwhile, which applying would undo.
  const { properties } = aws.named("Shop-app-test").state.resources.Jobs;
  properties.Extra = "1";
  expect((await made.write(reviewed).run(EXPECTING)).stderr).toContain("Jobs would also change in Extra");
  delete properties.Extra;
  await made.write({ "network.yaml": NETWORK }).succeed(EXPECTING);
  expect([aws.executed.slice(2), made.read("queue.txt")]).toEqual([["Shop-app-test"], "two\n"]);
});

test("what was uncertain in the plan is refused if it turns out to be more", async () => {
  const { aws, made } = await shop(`${STACKS}\n${WEB}`);
  await made.succeed(`${PLAN} --out plan.json`);
  made.write({ "site.yml": play("- !template { name: Settings, src: queue.hb, dest: elsewhere.txt }") });
  expect((await made.run(EXPECTING)).stderr).toContain("its files or variables have changed");
  await made.succeed(APPLY);
  await made.succeed(`${PLAN} --out plan.json -p Cidr=10.1.0.0/16`);
  const ended = await made.run(`${EXPECTING} --json -p Cidr=10.1.0.0/16`);
  expect(outcomes(ended)).toEqual({ network: "changed", app: "failed", web: "blocked" });
  expect(ended.stderr).toContain("Subnet would be replaced, and was planned to be changed");
  expect(aws.changeSets.size).toBe(0);
});

test("one template or playbook can be recorded and expected too", async () => {
  const { aws, made } = await shop("", { "site.yml": play("- !shell { cmd: echo one >> log }") });
  await made.succeed(`${PLAN} network.yaml --out stack.json`);
  expect((await made.run(`${APPLY} network.yaml --expect stack.json -p Cidr=x`)).stderr).toContain("[beyond-plan]");
  await made.succeed(`${APPLY} network.yaml --expect stack.json`);
  expect(aws.executed).toEqual(["Shop-network-test"]);
  await made.succeed("plan site.yml --out site.json");
  await made.succeed("apply ./site.yml --expect site.json");
  made.write({ "site.yml": play("- !shell { cmd: echo two >> log }") });
  expect(await made.fail("apply site.yml --expect site.json")).toContain("[beyond-plan]");
  expect(made.read("log")).toBe("one\n");
});

test("a plan file that is not one, is damaged or would overwrite a template is refused", async () => {
  const { made } = await shop();
  expect((await made.run(`${PLAN} --out app.yaml`)).stderr).toContain("[output-clash]");
  await made.succeed(`${PLAN} --out plan.json`);
  const text = made.read("plan.json");
  for (const [content, reason] of [
    [text.slice(0, 200), "cut short"],
    ["null", "no planFileVersion"],
    [text.replace('"planFileVersion": 1', '"planFileVersion": 2'), "the format 2"],
    [text.replace('"creates"', '"makes"'), "damaged: allows.stacks[0]"],
  ])
    expect(await made.write({ "plan.json": content }).fail(EXPECTING)).toContain(reason);
  await made.write({ "plan.json": `\ufeff${text.replaceAll("\n", "\r\n")}` }).succeed(EXPECTING);
});

test("a plan keeps a host's old lines out of what is published, and holds unknown tasks to their variables", async () => {
  const entry = (variables) => manifest(`Playbooks:\n  web: { Playbook: site.yml, Vars: { ${variables} } }`);
  const { made } = await shop("", { "kombustion.yaml": entry("queue: one"), "queue.txt": "PW=hunter2\n" });
  expect((await made.succeed(PLAN)).stdout).toContain("| -PW=hunter2");
  const { stdout } = await made.succeed(`${PLAN} --format markdown --out plan.json`);
  expect(stdout).toMatch(/-\(a line on the host\)\n.*\+one/);
  expect(stdout + made.read("plan.json")).not.toContain("hunter2");

  made.write({ "kombustion.yaml": entry("queue: one, key: !Deferred [env, HOME]") });
  expect((await made.succeed(`${PLAN} --json`)).stdout).not.toContain("hunter2");
  made.write({ "templates/queue.hb": "{{ key }} {{ queue }}" });
  expect((await made.succeed(`${PLAN} --out plan.json`)).stdout).toContain("it uses key, which is Deferred");
  made.write({ "kombustion.yaml": entry("queue: two, key: !Deferred [env, HOME]") });
  expect((await made.run(EXPECTING)).stderr).toContain("its files or variables have changed");
  expect(made.read("queue.txt")).toBe("PW=hunter2\n");
});
