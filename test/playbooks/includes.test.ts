import { expect, test } from "vitest";
import { fleet, note, on, refusal, restart } from "./flow.fixtures.js";

const say = (text) => `- !echo { msg: "${text}" }\n`;

test("a file is found beside the one that includes it, then in tasks/, and keeps its role's templates", async () => {
  const { made, apply } = fleet(1, "- !include own.yml\n- !include { file: 'tasks/own.yml' }", "roles: [web]", {
    "tasks/own.yml": `\uFEFF${say("own").replace("\n", "\r\n")}`,
    "roles/web/role.yml": { name: "web", tasks: ["main.yml"], handlers: ["main.yml"] },
    "roles/web/tasks/main.yml": "- !include sub/first.yml",
    "roles/web/tasks/sub/first.yml": "- !include second.yml\n- !include third.yml\n- !include empty.yml",
    "roles/web/tasks/sub/second.yml": say("beside"),
    "roles/web/tasks/second.yml": say("wrong"),
    "roles/web/tasks/third.yml": "- !template { src: t.hb, dest: out, and: { notify: two } }",
    "roles/web/tasks/empty.yml": "",
    "roles/web/templates/t.hb": "text",
    "roles/web/handlers/main.yml": "- !include more.yml",
    "roles/web/handlers/more.yml": `- !echo { msg: one, with: { subscribe: one } }\n- !echo { msg: two, with: { subscribe: two } }`,
  });
  const { echoed, events, recap, stderr } = await apply();
  expect([echoed, made.read("roles/web/out"), recap.pending], stderr).toEqual([
    ["beside", "own", "own", "two"],
    "text",
    [],
  ]);
  expect(events.find(({ event }) => event === "task")).toMatchObject({
    role: "web",
    file: "roles/web/tasks/sub/second.yml",
    line: 1,
  });
});

test("vars are worked out on the way in, replace the play's, stay inside, and yield to extra variables", async () => {
  const { apply } = fleet(
    1,
    `- !include { file: t.yml, vars: { port: "1{{ port }}", list: [b], deep: { of: "{{ port }}" }, version: 1.10 } }\n${say("{{ port }}")}`,
    "vars: { port: 80, list: [a] }",
    { "t.yml": say("{{ port }} {{ to_json list }} {{ deep.of }} {{ version }}") },
  );
  expect((await apply()).echoed).toEqual(['180 ["b"] 80 1.10', "80"]);
  expect((await apply('--extra-vars {"port":9}')).echoed).toEqual(['9 ["b"] 9 1.10', "9"]);
});

test("items repeat the whole file, task by task, with each host's own list", async () => {
  const { apply } = fleet(
    2,
    `- !include { file: t.yml, vars: { site: "{{ item }}" }, with: { items: sites, condition: "(ne item 'no')" } }`,
    "",
    {
      "inventory/host_vars/a": { jet_ssh_hostname: "localhost", sites: ["x", "no", "y"] },
      "inventory/host_vars/b": { jet_ssh_hostname: "localhost", sites: ["z"] },
      "t.yml": `- ${note("{{ item }}")}\n- ${note("{{ site }}{{ item }}", "with: { items: [1] }")}`,
    },
  );
  const { log, results } = await apply();
  expect(log).toEqual(["a x", "b z", "a x1", "b z1", "a y", "a y1"]);
  expect(results.slice(0, 3).map(({ item }) => item)).toEqual(["x", "z", "x / 1"]);
});

test("a failure ends the loop, and a condition and tags cover the file", async () => {
  const { apply } = fleet(
    2,
    `- !include { file: t.yml, with: { items: [1, 2], condition: "${on("a")}", tags: [t] } }\n- ${note("untagged")}`,
    "",
    { "t.yml": `- ${note("{{ item }}")}\n- !fail` },
  );
  const { log, recap } = await apply("--tags t");
  expect([log, recap.failed]).toEqual([["a 1"], ["a"]]);
});

test("a name with a variable chooses among files that were all read before the run", async () => {
  const include = '- !include "{{ kind }}.yml"';
  const kinds = Object.entries({ a: "Debian", b: "EL", c: "../site" }).map(([host, kind]) => [
    `inventory/host_vars/${host}`,
    { jet_ssh_hostname: "localhost", kind },
  ]);
  const { made, apply } = fleet(3, "- !include main.yml", "", {
    ...Object.fromEntries(kinds),
    "tasks/main.yml": `- ${note("first")}\n${include}`,
    "tasks/also.yml": include,
    "tasks/vars.yml": { not: "tasks" },
    "tasks/Debian.yml": `- ${note("apt")}`,
    "tasks/EL.yml": `- ${note("dnf")}`,
  });
  const { log, results } = await apply();
  expect(log.slice(3)).toEqual(["a apt", "b dnf"]);
  expect(results.find(({ status }) => status === "failed").message).toMatch(
    /called \.\.\/site\.yml.*: Debian.yml, EL.yml\./s,
  );
  made.write({ "tasks/Arch.yml": "\n- !shel { cmd: x }" });
  const refused = await apply();
  expect([refused.log, refused.stderr]).toEqual([[], expect.stringContaining("tasks/Arch.yml:2")]);
});

test("--expect notices an edit to an included file", async () => {
  const handlers = `handlers: [${restart()}]`;
  const { made, apply, plan } = fleet(1, "- !include t.yml", handlers, { "t.yml": `- ${note("one")}` });
  await plan("--out plan.json");
  expect((await apply("--expect plan.json")).log).toEqual(["a one"]);
  made.write({ "t.yml": `- ${note("two")}` });
  expect(await apply("--expect plan.json")).toMatchObject({ code: 1, log: [] });
});

const chain = (length, times) =>
  Object.fromEntries(
    Array.from({ length: length + 1 }, (_, at) => [
      `${at}.yml`,
      at === length ? say("end") : `- !include ${at + 1}.yml\n`.repeat(times),
    ]),
  );

test.for([
  [
    "- !include 0.yml",
    { "0.yml": "- !include 1.yml", "1.yml": "\n- !include ./0.yml" },
    /0.yml -> 1.yml -> 0.yml.*1\.yml:2/s,
  ],
  ["- !include 0.yml", chain(40, 2), /more than 10000 tasks/],
  ["- !include 0.yml", chain(60, 1), /more than 50 deep/],
  ["- !include stup.yml", { "setup.yml": "" }, /no file stup.yml or tasks\/stup.yml.*Did you mean setup.yml/s],
  ["- !include t.yml", { "t.yml": "a: 1" }, /must be a list.*t\.yml/s],
  ["- !include t.yml", { "t.yml": `\n\n${say("{{ nope }}")}` }, /nope is not defined.*t\.yml:3/s],
  [`- !include { file: t.yml, vars: { x: 1 } }\n${say("{{ x }}")}`, { "t.yml": "" }, /x is not defined/],
  [
    "- !include { file: t.yml, with: { items: [{ a: 1 }] } }",
    { "t.yml": say("{{ item.b }}") },
    /item.b is not defined/,
  ],
  ["- !include { file: t.yml, vars: { jet_ssh_port: 1 } }", { "t.yml": "" }, /no part in how a host is reached/],
  ['- !include "{{ name }}"', {}, /"os\/\{\{ name \}\}.yml"/],
  ['- !include "os/{{ name }}.yml"', {}, /No file of tasks/],
  ["- !include { file: !Var name }", {}, /cannot be a call/],
  ["- !include", {}, /file/],
  ["- !include_tasks t.yml", {}, /Write it as !include/],
])("%s is refused (%#)", async ([tasks, files, expected]) => {
  expect(await refusal(tasks, "", files)).toMatch(expected);
});
