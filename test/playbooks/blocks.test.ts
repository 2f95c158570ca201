import { expect, test, vi } from "vitest";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { failOn, fleet, note, on, refusal, restart } from "./flow.fixtures.js";

const GUARDED = `
- !block
  tasks:
    - !shell { name: try, cmd: "echo said; test {{ facts.host }} != a || exit 3" }
    - ${note("rest")}
  rescue:
    - !echo { msg: "{{ failed_task.name }} {{ failed_task.line }} {{ failed_result.rc }} {{ failed_result.out }}" }
    - ${note("rescue")}
  always:
    - ${note("always")}
- ${note("after")}`;

test("a rescued host goes on with the others, and is reported as rescued and not as failed", async () => {
  const { made, apply } = fleet(2, GUARDED);
  const { code, log, echoed, recap, events, results, stderr } = await apply();
  expect(log).toEqual(["b rest", "a rescue", "a always", "b always", "a after", "b after"]);
  expect([code, echoed]).toEqual([0, ["try 8 3 said"]]);
  expect(results[0]).toMatchObject({ status: "failed", caught: true });
  expect(events.filter(({ event }) => event === "rescued")).toMatchObject([{ host: "a", task: "try" }]);
  expect(recap).toMatchObject({ failed: [], rescued: ["a"] });
  expect(recap.hosts.a).toEqual({ executed: 3, passive: 1, rescued: 1 });
  expect(stderr).toMatch(/warning.*a: shell: the command exited with 3/);
  const { stdout } = await made.succeed("apply site.yml -i inventory");
  expect(stdout).toMatch(/rescued +a {2}from the failure of try\n.*1 rescued.*Rescued: a\./s);
});

test("a project's summary names the rescued hosts", async () => {
  const manifest = { Playbooks: { site: { Playbook: "site.yml", Inventory: "inventory" } } };
  const { made } = fleet(2, GUARDED, "", { "kombustion.yaml": manifest });
  expect((await made.succeed("plan")).stdout).toContain("?   after a failure, rescue on a, b");
  expect((await made.succeed("apply --yes")).stdout).toMatch(/site +playbook +changed; rescued on a/);
});

test("always follows a failure and a failed rescue, and an outer block can rescue both", async () => {
  const { apply } = fleet(
    3,
    `
- !block
  tasks:
    - !block
      tasks: [${failOn("a")}, ${failOn("b")}]
      rescue: [!fail { name: again }, ${note("never")}]
      always: [${note("inner")}]
    - ${note("next")}
  rescue: [${failOn("b")}, !echo { msg: "{{ failed_task.name }}" }]
  always:
    - !echo { msg: "{{ facts.host }} {{ failed_task.module }}", with: { condition: isdefined failed_task } }
- !echo { msg: leaked, with: { condition: isdefined failed_task } }
- ${note("after")}`,
  );
  const { code, log, echoed, recap } = await apply();
  expect(log).toEqual(["a inner", "b inner", "c inner", "c next", "a after", "c after"]);
  expect(echoed).toEqual(["again", "a fail", "b fail"]);
  expect([code, recap.failed, recap.rescued, recap.hosts.a.failed]).toEqual([1, ["b"], ["a"], undefined]);
});

test("the condition is tested once, on the way in", async () => {
  const { apply } = fleet(
    2,
    `
- !block
  with: { condition: "(and go ${on("a")})" }
  tasks: [!set { vars: { go: false } }, ${note("still")}]
  always: [${note("always")}]`,
    "defaults: { go: true }",
  );
  const { log, results } = await apply();
  expect([log, results[0]]).toMatchObject([["a still", "a always"], { host: "b", module: "block", status: "skipped" }]);
});

test("its keys reach its tasks, whose own keys win, and notifications add up", async () => {
  const { apply } = fleet(
    2,
    `
- !block
  with: { delegate_to: b, condition: "${on("a")}" }
  and: { notify: one, ignore_errors: true }
  tasks:
    - !fail
    - ${note("first", 'and: { notify: ["{{ second }}"] }')}
    - ${note("own", "with: { delegate_to: a }")}`,
    `vars: { second: two }\nhandlers: [${restart("one")}, ${restart("two")}, ${restart("three")}]`,
  );
  const { log, results } = await apply();
  expect(log).toEqual(["a first", "a own", "a one", "a two"]);
  expect(results.slice(1, 4).map(({ delegate, ignored }) => [delegate, ignored])).toEqual([
    ["b", true],
    ["b", undefined],
    [undefined, undefined],
  ]);
});

test("sudo reaches its tasks", async () => {
  const template = 'sudo_template: "env AS={{ jet_sudo_user }} {{ jet_command }}"';
  const tasks = `- !block { with: { sudo: ann }, tasks: [!shell { cmd: "echo $AS >> log" }] }`;
  expect((await fleet(1, tasks, template).apply()).log).toEqual(["ann"]);
});

test("under --tags, a block's tag selects its tasks, and a task brings always with it", async () => {
  const { apply } = fleet(
    1,
    `
- !block { with: { tags: [whole] }, tasks: [${note("one")}] }
- !block { tasks: [${note("two", "with: { tags: [part] }")}, ${note("three")}], always: [${note("always")}] }`,
  );
  expect((await apply("--tags whole")).log).toEqual(["a one"]);
  expect((await apply("--tags part")).log).toEqual(["a two", "a always"]);
});

test("a handler that was notified before a rescued failure runs, and a block can be a handler", async () => {
  const { apply } = fleet(
    2,
    `
- !block
  tasks: [${note("change", `with: { condition: "${on("a")}" }, and: { notify: restart }`)}, !fail {}]
  rescue: [!echo { msg: fine }]`,
    `handlers:\n- !block { with: { subscribe: restart }, tasks: [!fail {}], rescue: [${note("fallback")}] }`,
  );
  const { log, recap } = await apply();
  expect([log, recap.pending, recap.failed]).toEqual([["a change", "a fallback"], [], []]);
});

test("a rescue sees no secret of the failed task", async () => {
  const { apply } = fleet(
    1,
    `
- !block
  tasks: [!shell { cmd: "echo {{ token }} | rev; exit 4" }]
  rescue:
    - !echo { msg: "{{ failed_result.rc }} {{ failed_result.message }}" }
    - !echo { msg: "{{ failed_result.out }}" }
    - !debug`,
    "vars: { token: !Deferred [read_file, token] }",
    { token: "hunter2-secret" },
  );
  const { echoed, stdout, stderr } = await apply("--verbose");
  expect(echoed[0]).toMatch(/^4 shell: .*withheld/s);
  expect(stdout + stderr).not.toMatch(/hunter2|2retnuh/);
});

test("an unreachable host gets its delegated rescue and always, and still counts as failed", async () => {
  const delegated = (words) => note(words, "with: { delegate_to: b }");
  const { apply } = fleet(
    2,
    `- !block { tasks: [${note("work")}], rescue: [${delegated("alert")}], always: [${delegated("back")}] }`,
    "",
    { "inventory/host_vars/a": { jet_ssh_hostname: "127.0.0.1" }, config: "ProxyCommand false\n" },
  );
  const { code, log, recap } = await apply("--ssh-config config");
  expect([code, log, recap.failed]).toEqual([1, ["b work", "a alert", "a back", "b back"], ["a"]]);
});

test("Ctrl-C runs nothing more, and the recap names the hosts whose always is missing", async () => {
  const wait = "touch waiting; until [ ! -e site.yml ]; do sleep 0.1; done";
  const tasks = `- !block { tasks: [!shell { cmd: "${wait}" }], rescue: [${note("no")}], always: [${note("no")}] }`;
  const made = project({ "site.yml": play(tasks) });
  const running = made.spawn("apply site.yml");
  await vi.waitFor(() => expect(made.has("waiting")).toBe(true), 30_000);
  running.child.kill("SIGINT");
  expect((await running).stdout).toContain("The always tasks of a block did not finish on localhost.");
  expect(made.has("log")).toBe(false);
});

test("a plan runs nothing, names the rescue, and cannot know a block behind an unknown result", async () => {
  const unknown = `\n- !shell { cmd: "true", save: r }\n- !block { with: { condition: eq r.rc 0 }, tasks: [!file { path: f }] }`;
  const { log, events, results } = await fleet(1, GUARDED + unknown).plan();
  expect(log).toEqual([]);
  expect(results.map(({ task }) => task)).toEqual(["try", "rest", "always", "after", "shell", "file"]);
  expect(results.at(-1).status).toBe("unknown");
  expect(events.filter(({ event }) => event === "standby").map(({ task }) => task)).toEqual(["echo", "rescue"]);
});

test("a converged block is no change, and --expect refuses a rescue that was edited after the plan", async () => {
  const site = (cmd) => play(`- !block { tasks: [!file { path: f }], rescue: [!shell { cmd: ${cmd} }] }`);
  const made = project({ "site.yml": site("one") });
  await made.succeed("plan site.yml --out plan.json");
  const edited = await made.write({ "site.yml": site("two") }).run("apply site.yml --expect plan.json");
  expect([edited.code, made.has("f")]).toEqual([1, false]);
  await made.write({ "site.yml": site("one") }).succeed("apply site.yml --expect plan.json");
  await made.succeed("plan site.yml --exit-code");
});

const ECHO = "!echo { msg: hi }";

test.for([
  [`- !block { tasks: [${ECHO}], with: { items: [1] } }`, /does not take with\.items.*!include/s],
  [`- !block { tasks: [${ECHO}], and: { retry: 2 } }`, /does not take and\.retry/],
  [`- !block { tasks: [${ECHO}], save: r }`, /save/],
  [`- !block { tasks: [${ECHO}], resque: [] }`, /Did you mean rescue/],
  [`- !block { tasks: [${ECHO}], when: x }`, /with\.condition/],
  [`- !block { tasks: [${ECHO}], rescue: [${ECHO}], and: { ignore_errors: true } }`, /rescue would not run/],
  [`- !block { rescue: [${ECHO}] }`, /tasks/],
  [`- !block [${ECHO}]`, /must be followed by a map/],
  ["- !block { tasks: [!shell {}] }", /cmd/],
  ['- !block { tasks: [!echo { msg: "{{ nope }}" }] }', /nope is not defined/],
  ['- !block { tasks: [!echo { msg: "{{ failed_task.name }}" }] }', /defined in a block's rescue/],
  [`- !block { tasks: [${ECHO}], always: [!echo { msg: "{{ failed_task.name }}" }] }`, /failed_task is not defined/],
  [`- !block { tasks: [${ECHO}], rescue: [!echo { msg: "{{ failed_task.nmae }}" }] }`, /Did you mean name/],
  [`- !block { with: { subscribe: a }, tasks: [${restart()}] }`, /cannot subscribe by itself/],
])("%s is refused", async ([tasks, expected]) => {
  expect(await refusal(tasks)).toMatch(expected);
});

test("a name behind a block's condition may be undefined, and a block's fault is reported once", async () => {
  const guarded = '- !block { with: { condition: isdefined x }, tasks: [!echo { msg: "{{ x }}" }] }';
  const unheard = `- !block { and: { notify: nobody }, tasks: [${ECHO}, ${ECHO}] }`;
  const { stderr } = await project({ "site.yml": play(`${guarded}\n${unheard}`) }).succeed("validate site.yml");
  expect(stderr.match(/subscribes to nobody/g)).toHaveLength(1);
});

test("the always of a block that succeeded inside a rescue sees no failure, and its tasks see the outer one", async () => {
  const say = (text) => `!echo { msg: "{{ ${text} }}" }`;
  const inner = `!block { tasks: [${say("failed_task.name")}], always: [${say("isdefined failed_task")}] }`;
  const { apply } = fleet(
    1,
    `- !block { tasks: [!fail { name: first }], rescue: [${inner}, ${say("failed_task.name")}] }`,
  );
  expect((await apply()).echoed).toEqual(["first", "false", "first"]);
});

test.each([
  ['!template { src: "{{ name }}.hb", dest: out }', "templates/sub/a.hb"],
  ["!copy { src: !Var name, dest: out }", "files/sub/a/inner"],
  ['!copy { src: "../other/{{ name }}.txt", dest: out }', "other/b.txt"],
])("--expect covers the files that %s could name", async (task, file) => {
  const { made } = fleet(1, `- !block { tasks: [${note("x")}], rescue: [${task}] }`, "vars: { name: sub/a }", {
    [file]: "one",
  });
  const apply = () => made.run("apply site.yml -i inventory --expect plan.json");
  await made.succeed("plan site.yml -i inventory --out plan.json");
  made.write({ "templates/unrelated.txt": "new" });
  expect((await apply()).code).toBe(0);
  made.write({ [file]: "two" });
  expect((await apply()).stderr).toContain("its files or variables have changed");
  const plan = JSON.parse(made.read("plan.json"));
  delete plan.allows.playbooks[0].computedSources;
  made.write({ "plan.json": JSON.stringify(plan), [file]: "one" });
  expect((await apply()).code).toBe(0);
});

test("a project's plan lists tasks that look alike separately, and --expect covers a handler's computed source", async () => {
  const handlers =
    'vars: { name: a }\nhandlers: [!template { src: "{{ name }}.hb", dest: out, with: { subscribe: h } }]';
  const { made } = fleet(
    1,
    "- !block { tasks: [!file { path: f, and: { notify: h } }], rescue: [!fail {}, !fail {}] }",
    handlers,
    {
      "kombustion.yaml": "Name: P\nPlaybooks: { web: { Playbook: site.yml, Inventory: localhost } }",
      "templates/a.hb": "one",
    },
  );
  const { stdout } = await made.succeed("plan --out plan.json");
  expect(stdout.match(/after a failure.*/g)).toEqual(Array(2).fill("after a failure, fail on localhost"));
  const { stderr } = await made.write({ "templates/a.hb": "two" }).run("apply --expect plan.json");
  expect(stderr).toContain("its files or variables have changed");
});
