import { expect, test } from "vitest";
import { formatComment } from "../../src/cli/views/markdown-comment.js";
import { fromJson } from "../../src/documents/value.js";
import { projectGraph } from "../../src/project/graph/project.js";
import { resourceGraph } from "../../src/project/graph/resources.js";
import { QUEUE, withPlugin } from "../support/plugins.js";
import { project } from "../support/project.js";

const GRAPH = "graph stack.yaml --load-plugin plugin.ts";
const times = (length, make) => Array.from({ length }, (_, at) => make(at));
const change = (action, logicalId, uncertain = false) => ({ action, logicalId, uncertain, type: "AWS::S3::Bucket" });

/** The text that a reader sees. */
function read(mermaid) {
  const decode = (label) =>
    label
      .replace(/<\/?[pb]>|#8203;/g, "")
      .replaceAll("<br>", " | ")
      .replace(/#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)));
  const boxes = new Map(Array.from(mermaid.matchAll(/(n\d+)[[(]+"(.*)"/g), ([, id, label]) => [id, decode(label)]));
  const name = (id) => boxes.get(id).split(" | ")[0];
  const arrows = Array.from(mermaid.matchAll(/(n\d+) -->(?:\|"(.*)"\|)? (n\d+)/g), ([, from, label, to]) =>
    [name(from), label ? `-${decode(label)}->` : "->", name(to)].join(" "),
  );
  return { boxes: [...boxes.values()], arrows };
}

/** `made` has, for each plugin resource, the IDs that it made. */
function expanded(Resources, made = {}) {
  const makers = Object.entries(made).flatMap(([name, ids]) => {
    const maker = { name, body: fromJson({ Type: "Acme::It" }), type: { plugin: { label: "acme", version: "1.2.0" } } };
    return ids.map((id) => [id, maker]);
  });
  return { template: fromJson({ Resources }), pluginResources: new Map(makers), stepChanges: new Map() };
}

test("frames what a plugin made, and draws Ref, GetAtt, Sub and DependsOn", async () => {
  const made = withPlugin(
    QUEUE,
    `Parameters: {Secret: {Type: String, NoEcho: true, Default: hunter2}}
Resources:
  Jobs: {Type: Acme::Queue}
  A: {Type: AWS::SNS::Topic, Properties: {One: !Ref Jobs, Again: !Ref Jobs, Not: !Ref Secret}}
  B: {Type: Custom::hunter2, DependsOn: A, Properties: {One: !Sub ["\${Jobs.DeadArn} \${TX}", {TX: hidden}]}}
  Fn::ForEach::Topics: [N, [X], {"T\${N}": {Type: AWS::SNS::Topic, DependsOn: B}}]`,
  );
  const { stdout } = await made.succeed(GRAPH);
  expect(stdout).toMatch(/^flowchart LR\n {2}subgraph g0\["Jobs \(plugin.ts\)"\]\n {4}n0.*\n {4}n1.*\n {2}end\n/);
  expect(read(stdout)).toEqual({
    boxes: ["Jobs | SQS::Queue", "JobsDead | SQS::Queue", "A | SNS::Topic", "B | Custom::****", "TX | SNS::Topic"],
    arrows: ["JobsDead -> Jobs", "Jobs -> A", "JobsDead -> B", "A -> B", "B -> TX"],
  });
});

test("at 100 resources each plugin resource is one box and implied arrows go, unless --all", async () => {
  const queue = (at) => [`Q${at}`, { Type: "Acme::Queue", DependsOn: times(at, (n) => `Q${n}`) }];
  const made = withPlugin(QUEUE, { Resources: Object.fromEntries(times(50, queue)) });
  const [folded, all] = await Promise.all([made.succeed(GRAPH), made.succeed(`${GRAPH} --all`)]);
  expect(read(folded.stdout)).toEqual({
    boxes: times(50, (at) => `Q${at} | Acme::Queue | plugin.ts, 2 resources`),
    arrows: times(49, (at) => `Q${at} -> Q${at + 1}`),
  });
  expect(folded.stderr).toBe("");
  expect(read(all.stdout).boxes).toHaveLength(100);
  expect(read(all.stdout).arrows).toHaveLength(50 + (4 * 50 * 49) / 2);
  expect(all.stderr).toContain("[large-graph]");
});

test("draws the project, with what each arrow carries", async () => {
  const topic = (more) => `Resources: {T: {Type: AWS::SNS::Topic}}\nOutputs: {Id: {${more}}}`;
  const made = project({
    "kombustion.yaml": `Environments: {live: {}, test: {}}
Stacks:
  app: {Template: app.yaml}
  base: {Template: base.yaml}
  demo: {Template: app.yaml, Environments: [test]}
Playbooks:
  web: {Playbook: site.yml, Hosts: {web: !Output app.Id}, DependsOn: [base]}`,
    "base.yaml": topic("Value: x, Export: {Name: shared}"),
    "app.yaml": topic("Value: !ImportValue shared"),
  });
  const [live, only] = await Promise.all([made.succeed("graph -e live"), made.succeed("graph --only web")]);
  expect(read(live.stdout)).toEqual({
    boxes: ["base | stack", "app | stack", "web | playbook"],
    arrows: ["base -export shared-> app", "app -Id-> web", "base -> web"],
  });
  expect(read(only.stdout).boxes).toEqual(["app | not selected", "base | not selected", "web | playbook"]);
});

test("each kind of change is marked in words", () => {
  const ids = ["A", "B", "C", "D", "Nest"];
  const mermaid = resourceGraph(expanded(Object.fromEntries(ids.map((id) => [id, { Type: "T" }]))), [
    change("add", "A"),
    change("change", "B"),
    change("replace", "C", true),
    change("remove", "Gone"),
    change("replace", "Nest/Db"),
    change("replace", "Nest/Deep/Db"),
  ]);
  expect(read(mermaid).boxes).toEqual([
    "+ add | A | T",
    "~ change | B | T",
    "! replace (uncertain) | C | T",
    "D | T",
    "~ change | Nest | T | 2 to replace inside",
    "- remove | Gone | S3::Bucket",
  ]);
  expect(mermaid).toMatch(/class n5 remove\n.*class n2 unsure$/s);
});

test("a large plan shows its changes and their neighbours, and counts the rest", () => {
  const chain = times(100, (at) => [`R${at}`, { Type: "T", DependsOn: `R${at - 1}` }]);
  const made = { Open: times(5, (at) => `R${at}`), Shut: ["R5", "R6"] };
  const changes = [change("replace", "R2"), change("change", "R7")];
  const { boxes, arrows } = read(resourceGraph(expanded(Object.fromEntries(chain), made), changes));
  expect(boxes).toEqual([
    "2 unchanged",
    "! replace | R2 | T",
    "2 unchanged",
    "Shut | Acme::It | acme 1.2.0, 2 resources",
    "~ change | R7 | T",
    "R8 | T",
    "91 more, unchanged",
  ]);
  expect(arrows).toHaveLength(5);
});

test.each([
  ["one type", () => "T", "add"],
  ["many types", (at) => `T${at}`, "change"],
  ["types that need escaping", (at) => `${"😀".repeat(200)}${at}`, "change"],
])("2,000 resources of %s stay within limits, and a removal keeps its name", (_, typeAt, action) => {
  const needs = (at) => times(4, (n) => `R${((at * 7919 * (n + 1) + n) % 1009) % (at || 1)}`);
  const resources = Object.fromEntries(times(2000, (at) => [`R${at}`, { Type: typeAt(at), DependsOn: needs(at) }]));
  const changes = [...Object.keys(resources).map((id) => change(action, id)), change("remove", "Gone")];
  const mermaid = resourceGraph(expanded(resources), changes);
  const { boxes, arrows } = read(mermaid);
  expect(mermaid.length).toBeLessThanOrEqual(20_000);
  expect(arrows.length).toBeLessThanOrEqual(120);
  expect(boxes).toContain("- remove | Gone | S3::Bucket");
  expect(
    boxes.reduce(
      (total, box) => total + Number(/(\d+) more/.exec(box)?.[1] ?? 0) + Number(!/\| \d+ more/.test(box)),
      0,
    ),
  ).toBe(2001);
});

test("500 stacks fold by their place in the order, and a failure keeps its name", () => {
  const order = [{ key: "base", kind: "stack" }, ...times(499, (at) => ({ key: `s${at}`, kind: "stack" }))];
  const needs = new Map(order.slice(1).map(({ key }) => [key, [{ key: "base", kind: "DependsOn" }]]));
  const marks = new Map(order.map(({ key }) => [key, { base: "change", s7: "failed" }[key] ?? "uncertain"]));
  expect(read(projectGraph({ order, needs }, marks)).boxes).toEqual([
    "~ change | base | stack",
    "? uncertain | s0 | and 497 more | stack",
    "x failed | s7 | stack",
  ]);
});

test.each([
  'a"]; x["b',
  "end",
  "%%{init: {}}%%",
  "<script>alert(1)</script>",
  "```",
  "**b** [l](u)",
  "#35; &amp;",
  "a|b",
  "a\nb --> c",
  "$$x$$",
  "fa:fa-car",
  "a\\nb",
  "direction TB",
  "style a::b#c;",
  "1. größe",
  "ﬂ°°60¶ß",
])("the name %j stays text", (name) => {
  const line = name.replace("\n", " ");
  const needs = new Map([["b", [{ key: name, kind: "import", name: `\0Env\0${name}` }]]]);
  const stacks = projectGraph({ order: [name, "b"].map((key) => ({ key, kind: "stack" })), needs });
  const resources = resourceGraph(expanded({ [name]: { Type: name } }, { [name]: [name] }));
  expect(read(stacks).arrows).toEqual([`${line} -export \${Env}${line}-> b`]);
  expect(read(resources).boxes).toEqual([`${line} | ${line}`]);
  for (const [, label] of (stacks + resources).matchAll(/"(.*)"/g)) {
    expect(label.replace(/<\/?p>|<br>|#\d+;/g, "")).toMatch(/^[\p{L}\d .,:()/-]*$/u);
    expect(label).not.toMatch(/direction|style|#36;#36;|#58;fa-|#92;n|ﬂ#176;/);
  }
});

test("a secret is masked before its name is cut short", () => {
  const secret = "s3cret!".repeat(12);
  const mask = (text) => text.replace(secret, "****");
  expect(read(resourceGraph(expanded({ A: { Type: secret } }), [], { mask })).boxes).toEqual(["A | ****"]);
});

test("the graph never makes a plan too long for a comment", () => {
  expect(formatComment(["x".repeat(65_500)], "flowchart LR")).toHaveLength(65_500);
  expect(formatComment(["x".repeat(65_000)], "flowchart LR")).toContain("```mermaid");
});
