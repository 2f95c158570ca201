import { userInfo } from "node:os";
import { describe, expect, test } from "vitest";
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

test("a lone {{ }} in vars keeps its type at any depth, and what a host printed stays data", async () => {
  const vars = `{ l: "{{ list }}", deep: [{ n: "{{ port }}" }], v: "{{ version }}", f: "{{ flag }}", t: "{{ port }}0",
    data: ["{{ parsejson r.out }}"], s: "{{ secrets }}" }`;
  const { made, apply } = fleet(
    1,
    `- !shell { cmd: cat call.json, save: r }\n- !include { file: t.yml, vars: ${vars} }`,
    "vars: { list: [a, b], port: 80, version: 1.10, flag: false, secrets: { token: !Deferred [read_file, token] } }",
    {
      "call.json": '{"Fn::Var": "port"}',
      token: "hunter2-s3cret",
      "t.yml": `${say("{{ to_json l }} {{ eq deep.0.n 80 }} {{ v }} {{ not f }} {{ to_json t }} {{ len data.0 }}")}${say("{{ s.token }}")}- !copy { dest: out, content: "{{ s.token }}" }`,
    },
  );
  const { echoed, stdout, stderr } = await apply();
  expect(echoed, stdout + stderr).toEqual(['["a","b"] true 1.10 true "800" 1', "Sensitive [value redacted]"]);
  expect(made.read("out")).toBe("hunter2-s3cret");
});

test("another host's variables can be passed whole", async () => {
  const { apply } = fleet(1, '- !include { file: t.yml, vars: { h: "{{ hostvars.a }}" } }', "", {
    "t.yml": say("{{ h.jet_ssh_hostname }}"),
  });
  expect((await apply()).echoed).toEqual(["localhost"]);
});

test.each([
  ["!include { file: t.yml, with: { items: ['$6$saltsalt$pauPrmdmG4BTE9h2HPmyw'] } }"],
  ["!echo { msg: x, with: { items: ['ada:$y$j9T$saltsalt$pauPrmdmG4BTE9h2'] } }"],
  ["!echo { msg: x, with: { items: ['token=abcdef'] } }"],
  ["!echo { msg: x, with: { items: db.passwords } }"],
  ["!echo { msg: x, with: { items: ['{{ db.passwords.0 }}'] } }"],
  ["!include { file: t.yml, vars: { api_token: '{{ item }}' }, with: { items: [abcdef] } }"],
  ["!include { file: set.yml, with: { items: [abcdef] } }"],
])("the label of %s is a number", async (task) => {
  const { apply } = fleet(1, `- ${task}`, "vars: { db: { passwords: [abcdef] } }", {
    "t.yml": say("x"),
    "set.yml": "- !set { vars: { password: '{{ item }}' } }",
  });
  expect((await apply()).results.map(({ item }) => item)).toEqual(["item 1"]);
});

describe("!authorized_key with exclusive in a looped include", () => {
  const KEYS = [
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDz4YkoPckr8sdgutAddONMr+U3a8SvWPm/VeYCD79g8 a",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIN36Erl9mqkG/P+yuj9Tb+KbQPYQyhHjL6qCk26rzPlQ b",
  ];
  const keyTask = (path, key, more = "") =>
    `- !authorized_key { user: ${userInfo().username}, path: "{{ here }}/${path}", manage_dir: false, key: "${key}", exclusive: true${more} }`;
  async function run(inside) {
    const items = KEYS.map((key, at) => ({ key, name: `file${at}` }));
    const { made, apply } = fleet(
      1,
      '- !include { file: t.yml, vars: { k: "{{ item.key }}" }, with: { items: people } }',
      `vars: ${JSON.stringify({ people: items, first: KEYS[0] })}`,
      { "t.yml": inside, "inner.yml": keyTask("keys", "{{ inner }}"), keys: "" },
    );
    const { results } = await apply(`--extra-vars ${JSON.stringify({ here: made.directory })}`);
    return { made, errors: results.filter(({ status }) => status === "failed").map(({ message }) => message) };
  }
  const refused = [expect.stringContaining("would remove the keys of the one before")];

  test.each([
    keyTask("keys", "{{ k }}"),
    keyTask("keys", "{{ item.key }}"),
    `- !block { tasks: [!include { file: inner.yml, vars: { inner: "{{ k }}" } }] }`,
    `- !set { vars: { own: "{{ k }}", on: true } }\n${keyTask("keys", "{{ own }}", ", with: { condition: on }")}`,
  ])("is refused before the file changes: %s", async (inside) => {
    const { made, errors } = await run(inside);
    expect([errors, made.read("keys")]).toEqual([refused, ""]);
  });

  test("is refused at the second item if a task of the loop chooses the file", async () => {
    const { made, errors } = await run(`- !set { vars: { to: keys } }\n${keyTask("{{ to }}", "{{ k }}")}`);
    expect([errors, made.read("keys").trim()]).toEqual([refused, KEYS[0]]);
  });

  test.each([
    [keyTask("{{ item.name }}", "{{ k }}"), "file1", 1],
    [`- !set { vars: { to: "{{ item.name }}" } }\n${keyTask("{{ to }}", "{{ k }}")}`, "file1", 1],
    [keyTask("keys", "{{ k }}", `, with: { condition: "(eq item.name 'file1')" }`), "keys", 1],
    [keyTask("keys", "{{ first }}"), "keys", 0],
  ])("runs if no key is lost: %s", async (inside, file, at) => {
    const { made, errors } = await run(inside);
    expect([errors, made.read(file).trim()]).toEqual([[], KEYS[at]]);
  });
});

test.each([
  [say("{{ hostvars[item].a }}"), "", "(lookup a name)"],
  [`- !echo { msg: x, with: { condition: "groups['g']" } }`, "", "a.[b c]"],
  [say("{{ x | default(1) }}"), "", "default x 1"],
  ["- meta: flush_handlers", "", "Write - !flush_handlers."],
  [say("x"), "any_errors_fatal: true", "max_fail_percentage: 0"],
  [say("x"), "serial: 2", "batch_size"],
  [say("x"), "handlers: [!echo { msg: x, with: { subscribe: [a, b] } }]", "list under and.notify"],
])("Ansible's way gets a hint: %s %s", async (tasks, more, hint) => {
  expect(await refusal(tasks, more)).toContain(hint);
});

test("--limit gets a hint", async () => {
  const { stderr } = await fleet(1, say("x")).made.run("plan site.yml --limit a");
  expect(stderr).toContain("Did you mean --limit-hosts or --limit-groups?");
});
