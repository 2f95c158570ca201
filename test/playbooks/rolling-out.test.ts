import { expect, test } from "vitest";
import { block } from "../support/manual.js";
import { project } from "../support/project.js";
import { failOn, fleet, note, on, refusal, restart } from "./flow.fixtures.js";
import { records } from "./pending-handlers.fixtures.js";

const ONCE = "with: { run_once: true }";
const HANDLERS = `handlers: [${restart()}]`;
const change = (path = "{{ facts.host }}.conf") => `!file { path: "${path}", and: { notify: restart } }`;

test("the manual's example works, and puts a host back when its health check fails", async () => {
  const made = project({ "site.yml": block("docs/rolling-out.md", "yaml"), "templates/app.conf.hb": "text" });
  await made.succeed("apply site.yml");
  expect(made.read("log")).toBe("migrated\nrestarted\n");
  const { code, stdout } = await made.write({ "templates/app.conf.hb": "" }).run("apply site.yml");
  expect([code, made.has("draining")]).toEqual([1, false]);
  expect(stdout).toContain("Health check failed: shell: the command exited with 1.");
});

test("notify takes a list, and each name stays pending by itself", async () => {
  const { made, apply, plan } = fleet(
    1,
    "- !file { path: f, and: { notify: [one, two, tow] } }\n- !file { path: g, and: { notify: !Var more } }",
    `vars: { more: [three] }\nhandlers: [${restart("one")}, !shell { cmd: test -e fixed, with: { subscribe: two } }, ${restart("three")}]`,
  );
  const planned = await plan();
  expect(planned.statuses).toEqual(["created", "created", "notified", "notified", "notified"]);
  expect(planned.stderr).toMatch(/subscribes to tow.*Did you mean two/s);
  const { log, recap } = await apply();
  expect([log, recap.pending.map(({ notify }) => notify)]).toEqual([["a one"], ["two", "three"]]);
  made.write({ fixed: "" });
  expect([(await apply()).log, records(made)]).toEqual([["a three"], []]);
});

test("run_once runs once for the whole play, and every batch gets what it saves and sets", async () => {
  const { apply, plan } = fleet(
    4,
    `
- !echo { msg: early, with: { condition: isdefined r } }
- !shell { cmd: "echo {{ facts.host }} {{ item }} | tee -a log", save: r, with: { run_once: true, items: [1, 2], condition: "(ne facts.host 'a')" } }
- !block
  with: { run_once: true, condition: "${on("a")}" }
  tasks: [!set { vars: { first: "{{ facts.host }}" } }]
- !echo { msg: "{{ r.out }} {{ first }}" }`,
    "batch_size: 2",
  );
  const { log, echoed, results } = await apply();
  expect([log, echoed]).toEqual([["b 1", "b 2"], Array(4).fill("b 2 a")]);
  expect(results.filter(({ ranOn }) => ranOn === "b").map(({ host }) => host)).toEqual(["c", "d"]);
  const planned = await plan();
  expect(planned.statuses.filter((status) => status === "executed")).toHaveLength(2);
  expect(planned.results.at(-1).status).toBe("unknown");
});

test("run_once waits for the first host whose condition holds, in any batch, and can be delegated", async () => {
  const task = note("once", `with: { run_once: true, delegate_to: a, condition: "(gt facts.host 'b')" }`);
  const { log, results } = await fleet(
    4,
    `- ${task.replace("(gt facts.host 'b')", `(or ${on("c")} ${on("d")})`)}`,
    "batch_size: 1",
  ).apply();
  expect([log, results[2].delegate]).toEqual([["c once"], "a"]);
});

test("if a run_once task fails, the run stops, also for the hosts that did not come to it", async () => {
  const tasks = `- !block { with: { condition: "(ne facts.host 'c')" }, tasks: [!fail { name: migrate, ${ONCE} }] }\n- ${note("after")}`;
  const { code, log, recap } = await fleet(4, tasks, "batch_size: 3").apply();
  expect([code, log]).toEqual([1, []]);
  expect(recap).toMatchObject({ failed: ["a", "b"], notStarted: ["d"], stopped: expect.stringContaining("migrate") });
});

test("a run_once failure that is rescued is not tried again, and later batches go to their rescue", async () => {
  const tasks = `
- !block
  tasks: [!shell { cmd: "echo tried >> log; exit 5", ${ONCE} }, ${note("never")}]
  rescue: [${note("{{ failed_result.rc }}")}]`;
  const { code, log } = await fleet(3, tasks, "batch_size: 2").apply();
  expect([code, log]).toEqual([0, ["tried", "a 5", "b 5", "c 5"]]);
});

test("run_once notifies the host that ran it, runs for each item of an include, and works on a handler", async () => {
  const { made, apply } = fleet(
    3,
    "- !include { file: t.yml, with: { items: [x, y], run_once: true } }\n- !shell { cmd: 'true', and: { notify: all } }",
    `batch_size: 2\nhandlers: [${restart()}, ${note("all", "with: { subscribe: all, run_once: true }")}]`,
    { "t.yml": `- ${note("{{ item }}", "and: { notify: restart }")}` },
  );
  expect([(await apply()).log, records(made)]).toEqual([["a x", "a y", "a restart", "a all"], []]);
});

test.for([
  [50, 4, undefined],
  [49, 0, "2 of 4 hosts failed in batch 1 of the play test, which is over its max_fail_percentage of 49"],
  [0, 0, "1 of 4 hosts failed"],
])("two failures in four, with max_fail_percentage %d", async ([limit, finished, reason]) => {
  const tasks = `- ${failOn("a")}\n- ${failOn("b")}\n- ${note("done")}`;
  const { code, log, recap } = await fleet(6, tasks, `batch_size: 4\nmax_fail_percentage: ${limit}`).apply();
  expect([code, log.length, recap.notStarted]).toEqual([1, finished, reason && ["e", "f"]]);
  expect(recap.stopped).toEqual(reason && expect.stringContaining(reason));
});

test("a stop still runs the always of each open block, and leaves handlers pending", async () => {
  const tasks = `
- !block
  tasks:
    - ${change()}
    - !block { tasks: [!shell { cmd: "test -e fixed -o {{ facts.host }} != a" }, ${note("rest")}], always: [${note("inner")}] }
    - !block { tasks: [${note("later")}], always: [${note("later")}] }
  always: [${note("back")}]`;
  const { made, apply } = fleet(3, tasks, `batch_size: 2\nmax_fail_percentage: 0\n${HANDLERS}`);
  const { log, recap } = await apply();
  expect(log).toEqual(["a inner", "b inner", "a back", "b back"]);
  expect(recap.pending.map(({ host }) => host)).toEqual(["a", "b"]);
  expect((await made.run("apply site.yml -i inventory")).stdout).toContain("Not started: c.");
  made.write({ fixed: "" });
  expect((await apply()).log.filter((line) => line.endsWith("restart"))).toHaveLength(3);
});

test("a rescued host does not count, an unreachable one does, and 100 lets a whole batch fail", async () => {
  const rescued = `- !block { tasks: [${note("work")}, ${failOn("a")}], rescue: [${note("saved")}] }`;
  const { made, apply } = fleet(3, rescued, "batch_size: 2\nmax_fail_percentage: 0");
  expect((await apply()).code).toBe(0);
  made.write({ "inventory/host_vars/b": { jet_ssh_hostname: "127.0.0.1" }, config: "ProxyCommand false\n" });
  const { recap } = await apply("--ssh-config config");
  expect([recap.failed, recap.notStarted]).toEqual([["b"], ["c"]]);
  const all = fleet(2, `- ${failOn("a")}\n- ${note("done")}`, "batch_size: 1\nmax_fail_percentage: 100");
  expect((await all.apply()).log).toEqual(["b done"]);
});

test.for([
  ["40%", [2, 2, 1]],
  ["1%", [1, 1, 1, 1, 1]],
])("a batch_size of %s is rounded down, to at least one host", async ([size, expected]) => {
  const { events } = await fleet(5, "- !echo { msg: hi }", `batch_size: ${size}`).plan();
  expect(events.filter(({ event }) => event === "play").map(({ hosts }) => hosts.length)).toEqual(expected);
});

test("a flush runs the notified handlers now, and they run again only if notified again", async () => {
  const { made, apply, plan } = fleet(
    1,
    `- ${change("one")}\n- !flush_handlers\n- !echo { msg: "{{ r.rc }}" }\n- !meta flush_handlers\n- ${note("check")}\n- ${change("two")}`,
    `handlers: [${note("restart", "save: r, with: { subscribe: restart }")}, ${note("last")}]`,
  );
  expect((await plan()).results.map(({ task }) => task).join()).toBe("file,restart,echo,check,file,restart,last");
  expect([(await apply()).log, records(made)]).toEqual([["a restart", "a check", "a restart", "a last"], []]);
});

test("a notification after a flush is recorded anew", async () => {
  const { made, apply } = fleet(1, `- ${change("one")}\n- !flush_handlers\n- ${change("two")}\n- !fail`, HANDLERS);
  expect((await apply()).recap.pending).toEqual([{ host: "a", play: "test", notify: "restart" }]);
  expect(records(made)).toHaveLength(1);
});

test("a handler that fails in a flush can be rescued, and stays pending until it has run", async () => {
  const { made, apply } = fleet(
    1,
    `
- !block
  tasks: [${change()}, !flush_handlers , ${note("never")}]
  rescue: [${note("{{ failed_task.name }}")}, !file { path: fixed }, !flush_handlers {}]
- ${note("after")}`,
    "handlers: [!shell { name: restart, cmd: test -e fixed && echo up >> log, with: { subscribe: restart } }]",
  );
  const { code, log } = await apply();
  expect([code, log, records(made)]).toEqual([0, ["a restart", "up", "a after"], []]);
});

test("what an earlier run left pending waits for the task that notifies it, and runs at the next flush", async () => {
  const tasks = `- !flush_handlers\n- ${note("mend")}\n- ${change()}\n- !shell { cmd: test -e fixed }\n- !flush_handlers\n- ${note("check")}`;
  const { made, apply } = fleet(1, tasks, HANDLERS);
  await apply();
  made.write({ fixed: "" });
  expect((await apply()).log).toEqual(["a mend", "a restart", "a check"]);
});

test("a flush needs no tag, and neither do the handlers that it runs", async () => {
  const tagged = (words, more = "") => note(words, `with: { tags: [t]${more} }`);
  const { apply } = fleet(
    1,
    `- !file { path: f, with: { tags: [t] }, and: { notify: restart } }\n- !flush_handlers\n- ${tagged("check")}`,
    `handlers: [${tagged("tagged", ", subscribe: restart")}, ${restart()}]`,
  );
  const { log, recap } = await apply("--tags t");
  expect([log, recap.pending.length]).toEqual([["a tagged", "a restart", "a check"], 0]);
});

test("pre_tasks come before the roles and post_tasks after the handlers, and both can notify", async () => {
  const notifying = (words) => note(words, "and: { notify: restart }");
  const { apply } = fleet(
    1,
    `- ${note("task")}`,
    `roles: [r]\npre_tasks: [${notifying("pre")}]\npost_tasks: [${notifying("post")}]\nhandlers: [${restart()}, ${note("plain")}]`,
    {
      "roles/r/role.yml": { name: "r", tasks: ["main.yml"] },
      "roles/r/tasks/main.yml": "- !shell { cmd: echo a role >> ../../log }",
    },
  );
  expect((await apply()).log.join().replaceAll("a ", "")).toBe("pre,restart,role,task,plain,post,restart");
});

test.for([
  ["max_fail_percentage: 101", /from 0 to 100/],
  ["max_fail_percentage: 20%", /from 0 to 100/],
  ["batch_size: 0%", /such as 25%/],
  ["serial: 2", /Write it as batch_size/],
  ["handlers: [!flush_handlers {}]", /cannot flush/],
  ["pre_tasks: [!meta end_play]", /only flush_handlers/],
  ["pre_tasks: [!flush_handlers { with: { sudo: root } }]", /does not take with\.sudo/],
  ['pre_tasks: [!facts { with: { run_once: "{{ x }}" } }]', /true or false/],
  ["pre_tasks: [!facts { and: { notify: [[a]] } }]", /notify/],
])("%s is refused", async ([more, expected]) => {
  expect(await refusal("- !echo { msg: hi }", more)).toMatch(expected);
});

test("under --tags, an untagged handler runs before post_tasks and at an included flush, and without one stays pending", async () => {
  const change = `- ${note("change", "with: { tags: [t] }, and: { notify: restart }")}\n`;
  const check = note("check", "with: { tags: [t] }");
  const handlers = `handlers: [${restart()}, ${note("plain")}]`;
  const logOf = async (tasks, more = "") => {
    const { log, recap } = await fleet(1, change + tasks, handlers + more, { "f.yml": "- !flush_handlers" }).apply(
      "--tags t",
    );
    return [...log, recap.pending.length];
  };
  expect(await logOf("", `\npost_tasks: [${check}]`)).toEqual(["a change", "a restart", "a check", 0]);
  expect(await logOf(`- !include f.yml\n- ${check}`)).toEqual(["a change", "a restart", "a check", 0]);
  expect(await logOf(`- ${check}`)).toEqual(["a change", "a check", 1]);
});

test.each(["", "batch_size: 1", "batch_size: 2"])("run_once in a looped include goes by the item: %s", async (more) => {
  const lists = { a: ["x", "y"], b: ["y", "x", "z"], c: ["z"] };
  const { apply } = fleet(
    3,
    '- !include { file: t.yml, with: { items: dbs } }\n- !echo { msg: "last {{ r.out }}" }',
    more,
    {
      ...Object.fromEntries(
        Object.entries(lists).map(([host, dbs]) => [
          `inventory/host_vars/${host}`,
          { jet_ssh_hostname: "localhost", dbs },
        ]),
      ),
      "t.yml": `- !shell { cmd: "echo {{ item }} | tee -a log", save: r, with: { run_once: true } }
- !assert { "true": (eq item r.out) }`,
    },
  );
  const { log, code, echoed, stderr } = await apply();
  expect([code, log.sort(), echoed.sort()], stderr).toEqual([0, ["x", "y", "z"], ["last y", "last z", "last z"]]);
});

test.each(["", "batch_size: 1\nmax_fail_percentage: 100"])(
  "run_once passes over a host that cannot be reached: %s",
  async (more) => {
    const { apply } = fleet(3, `- ${note("once", "with: { run_once: true }")}\n- ${note("next")}`, more, {
      "inventory/host_vars/a": { jet_ssh_hostname: "a" },
      ssh_config: "Host a\n  ProxyCommand false\n",
    });
    const { log, recap } = await apply("--ssh-config ssh_config");
    expect([log, recap.failed, recap.stopped]).toEqual([["b once", "b next", "c next"], ["a"], undefined]);
  },
);

test("run_once is not tried again after a host is lost in the middle of it", async () => {
  const { apply } = fleet(
    2,
    '- !shell { cmd: "echo {{ facts.host }} >> log; kill -9 $PPID", with: { run_once: true } }',
  );
  const { log, recap } = await apply();
  expect([log, recap.failed]).toEqual([["a"], ["a", "b"]]);
});

test("the recap counts the hosts that changed", async () => {
  const { made } = fleet(3, `- ${note("x", `with: { condition: "${on("b")}" }`)}`);
  expect((await made.succeed("apply site.yml -i inventory")).stdout).toContain("1 change made on 1 of 3 hosts.");
});
