import { describe, expect, test } from "vitest";
import { echo, task } from "../support/alternate-root.js";
import { localHosts, onHost, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

const touch = (condition) => task("file", { path: "wiped", with: { condition } });

describe("text that spells false", () => {
  test.for([
    ["wipe: no", touch("wipe")],
    ["wipe: 'false'", touch("wipe")],
    ["wipe: OFF", touch("(and true wipe)")],
    ["wipe: No", touch("(not (not wipe))")],
    ["wipe: no", touch({ "Fn::Var": "wipe" })],
    ["wipe: no", touch("(ne wipe false)")],
    ["wipe: no", touch("{{#if wipe}}true{{else}}false{{/if}}")],
    ["a: 1", task("set", { vars: { wipe: "{{ eq 1 2 }}" } }) + touch("wipe")],
    ["a: 1", task("shell", { cmd: "echo no", save: "r" }) + touch("r.out")],
    ["a: 1", task("shell", { cmd: "echo off", save: "r" }) + touch("{{ r.out }}")],
    ["wipe: no", task("assert", { true: "wipe" }) + touch("true")],
    ["wipe: no", task("file", { path: "{{#if wipe}}wiped{{else}}kept{{/if}}" })],
    ["wipe: no", task("file", { path: "{{#with wipe}}wiped{{/with}}" })],
    ["wipe: yes", touch("{{ wipe }}")],
  ])("is refused with %s in %s", async ([variable, tasks], context) => {
    const { made, run } = await onHost(context, "local");
    const { code, results } = await run("apply", tasks, { more: `vars: {${variable}}` });
    expect([code, results.at(-1).message, made.has("wiped")]).toEqual([
      1,
      expect.stringMatching(/Write .*no quotes/),
      false,
    ]);
  });

  test("can be compared and printed, and other text stays true", async (context) => {
    const { run } = await onHost(context, "local");
    const tasks = [
      echo("{{#if root}}PermitRootLogin {{ root }}{{/if}}"),
      echo("equal", { with: { condition: "(eq root 'no')" } }),
      echo("other", { with: { condition: "other" } }),
      echo("skipped", { with: { condition: "{{ off }}" } }),
    ];
    const { echoed, code } = await run("apply", tasks.join(""), {
      more: "vars: {root: no, other: none, off: 'false'}",
    });
    expect([code, echoed]).toEqual([0, ["PermitRootLogin no", "equal", "other"]]);
  });
});

describe("a number", () => {
  const SPELLINGS = [
    "1.10",
    "3.0",
    "1234e56",
    "12e3",
    "0xDEADBEEF",
    "+4420",
    "0b10110",
    "12345678901234567890123",
    "007",
  ];

  test("prints as it was typed, from every place", async (context) => {
    const list = `[${SPELLINGS.join(", ")}]`;
    const { run } = await onHost(context, "local", { files: { "more.yml": `filed: ${list}` } });
    const loops = ["written", "filed", "given", "assigned"].map((items) => echo("{{ item }}", { with: { items } }));
    const tasks = [`- !set {vars: {assigned: ${list}}}\n`, ...loops, echo("{{ join written ' ' }}")];
    const { echoed, stderr } = await run("apply", tasks.join(""), {
      more: `vars: {written: ${list}}\nvars_files: [more.yml]`,
      args: ["--extra-vars", `{"given": ${list}}`],
    });
    expect([echoed, stderr]).toEqual([[...loops.flatMap(() => SPELLINGS), SPELLINGS.join(" ")], ""]);
  });

  test("is still a number, and octal is its value", async (context) => {
    const { run } = await onHost(context, "local");
    const more = "vars: {a: 1.10, b: 0x10, c: 0o755}";
    expect((await run("apply", echo("{{ eq a 1.1 }} {{ gt b 15 }} {{ c }}"), { more })).echoed).toEqual([
      "true true 493",
    ]);
  });

  test("is written as it was typed by to_json and to_yaml, or refused", async (context) => {
    const { apply } = await onHost(context, "local");
    const said = async (text) => (await apply(echo(text), { more: "vars: {v: [1.10], hash: [1234e56]}" })).message;
    expect([await said("{{ to_json v }}"), await said("{{ to_yaml v }}")]).toEqual(["[1.10]", "---\n- 1.10\n"]);
    for (const name of ["to_json", "to_yaml"]) expect(await said(`{{ ${name} hash }}`)).toContain("put it in quotes");
  });

  test("that JSON would spell otherwise does not reach an external module", async (context) => {
    const { run } = await onHost(context, "local", { files: { "modules/m": "#!/bin/sh\necho {}" } });
    const { code, stderr } = await run("apply", "- !external {use: m, params: {version: 1.10}}");
    expect([code, stderr]).toEqual([1, expect.stringContaining("put it in quotes")]);
  });
});

describe("!Replace", () => {
  test("takes the place of lower lists and maps, at any depth, and higher ones still join", async () => {
    const made = project({
      ...localHosts({ web: ["a"] }),
      "inventory/group_vars/web": "admins: !Replace [bob]\napp: {ports: !Replace [], users: [b], env: !Replace {b: 2}}",
      "site.yml": play(
        [
          echo("{{ admins }} {{ to_json app }}"),
          "- !set {vars: {admins: !Replace [dan]}}\n",
          echo("{{ admins }}"),
        ].join(""),
        "defaults: {admins: [ann], app: {ports: [1], users: [a], env: {a: 1}}}\nvars: {admins: [cy]}",
      ),
    });
    expect((await runEvents(made, "apply site.yml -i inventory")).echoed).toEqual([
      '[bob, cy, ] {"ports":[],"users":["a","b"],"env":{"b":2}}',
      "[dan, cy, ]",
    ]);
  });

  test("works on the command line, where a list that is joined gets a warning", async (context) => {
    const { run } = await onHost(context, "local");
    const given = (list) =>
      run("apply", echo("{{ admins }}"), {
        more: "defaults: {admins: [ann]}",
        args: ["--extra-vars", `{"admins": ${list}}`],
      });
    expect(await given('["bob"]')).toMatchObject({
      echoed: ["[ann, bob, ]"],
      stderr: expect.stringContaining("!Replace"),
    });
    expect(await given('!Replace ["bob"]')).toMatchObject({ echoed: ["[bob, ]"], stderr: "" });
    expect(await given("!Replace bob")).toMatchObject({ code: 1, stderr: expect.stringContaining("a list or a map") });
  });
});

test("braces that name a variable are pointed out, and others are left alone", async (context) => {
  const { run } = await onHost(context, "local");
  const tasks = echo("{{ logs }}") + echo("{{ item }}", { with: { items: "dirs" } });
  const more = `defaults: {root: out, format: "{{.root}} {{ other }}", dirs: ["{{ root }}/a"], logs: "{{ root }}/logs"}`;
  const { echoed, stderr } = await run("apply", tasks, { more });
  expect(echoed).toEqual(["{{ root }}/logs", "out/a"]);
  expect(stderr.match(/^warning.*/gm)).toEqual([expect.stringContaining("{{ root }} in the value of logs")]);
  expect(stderr).toContain("!set");
});

test("an extra variable that nearly names a default, and an item with no loop, are pointed out", async (context) => {
  const { run } = await onHost(context, "local");
  const args = ["--extra-vars", "{prot: 1, ports: [1], release: 2}"];
  const { stderr } = await run("apply", echo("{{ item }}"), { more: "defaults: {port: 80}", args });
  expect(stderr.match(/^warning.*/gm)).toEqual([
    expect.stringContaining("prot overrides no"),
    expect.stringContaining("no items"),
  ]);
});

test("a result that a higher variable hides is pointed out, and one that replaces a default is not", async (context) => {
  const { run } = await onHost(context, "local");
  const tasks =
    ["r", "d"].map((save) => task("shell", { cmd: "echo hi", save })).join("") + task("set", { vars: { e: 1 } });
  const { stderr } = await run("apply", tasks, {
    more: "vars: {r: mine}\ndefaults: {d: x}",
    args: ["--extra-vars", "{e: 2}"],
  });
  expect(stderr.match(/^warning.*/gm)).toEqual([
    expect.stringMatching(/in r is hidden by play vars, site.yml:3/),
    expect.stringMatching(/in e is hidden by extra vars/),
  ]);
});

describe("a name that nothing can define", () => {
  const files = {
    "templates/t.hb": "a\n{{ prot }}",
    "templates/p.hb": "{{#if port}}{{> typo}}{{/if}}",
    "templates/e.hb": "{{ ENV_UNSET }}",
  };
  const more = "vars: {port: 80, db: {host: h}, names: [a], none: [], users: [{name: a}]}";
  const template = (src) => task("template", { src, dest: "out" });

  test.for([
    [echo("{{ prot }}"), "Did you mean port?"],
    [echo("{{ db.hots }}"), "Did you mean host?"],
    [echo("{{ trim nmae }}", { with: { items: "names" } }), "nmae is not defined"],
    [echo("{{#each peers}}{{/each}}"), "peers is not defined"],
    [echo("x", { with: { items: "nmaes" } }), "Did you mean names?"],
    [echo("x", { with: { condition: "(eq prot 80)" } }), "prot is not defined"],
    [echo({ "Fn::Var": "prot" }), "prot is not defined"],
    [echo("{{ r }}") + task("shell", { cmd: "true", save: "r" }), "r is not defined"],
    [task("shell", { cmd: "true", save: "r" }) + echo("{{ r.stdout }}"), "r.stdout is not defined"],
    [task("shell", { cmd: "true", failed_when: "(ne rcc 0)" }), "Did you mean rc?"],
    [echo("{{ item.nmae }}", { with: { items: "users" } }), "Did you mean name?"],
    [echo("{{#each users}}{{ port }}{{/each}}"), "write @root.port"],
    [echo("{{#each users as |u|}}{{ u.nmae }}{{/each}}"), "Did you mean name?"],
    [echo("{{ jet_os_type }}"), "!facts"],
    [template("t.hb"), "templates/t.hb:2"],
    [template("p.hb"), "no partial called typo"],
    [template("e.hb"), "Set UNSET"],
  ])("stops the run before its first change: %s", async ([tasks, said], context) => {
    const { made, run } = await onHost(context, "local", { files });
    const { code, stderr } = await run("apply", task("file", { path: "first" }) + tasks, { more });
    expect([code, stderr, made.has("first")]).toEqual([1, expect.stringContaining(said), false]);
  });

  test("passes if it is guarded, set by an earlier task, or in a task that does not run", async (context) => {
    const { run } = await onHost(context, "local", { files });
    const tags = { tags: ["on"] };
    const tasks = [
      task("shell", { cmd: "echo hi", save: "r", with: tags }),
      task("set", { vars: { s: "x" }, with: tags }),
      task("facts", { with: tags }),
      echo("{{ r.out }}{{ s }}{{ jet_os_type }}{{#if absent}}{{ absent }}{{/if}}{{ isdefined absent }}", {
        with: tags,
      }),
      echo("{{ absent }}", { with: { condition: "absent", ...tags } }),
      echo("{{ absent }}", { with: { items: "none", ...tags } }),
      echo("{{#each users as |u i|}}{{ name }}{{ u.name }}{{ i }}{{ ../port }}{{/each}}", { with: tags }),
      task("assert", { true: "port", msg: "{{ absent }}", with: tags }),
      echo("{{ absent }}"),
    ];
    const { code, echoed, stderr } = await run("apply", tasks.join(""), { more, args: ["--tags", "on"] });
    expect([code, echoed, stderr]).toEqual([0, ["hixLinuxfalse", "aa080"], ""]);
  });

  test("gets a warning where it may never be needed, but looks like a slip", async (context) => {
    const { run } = await onHost(context, "local");
    const tasks = echo("x", { with: { condition: "prot" } }) + task("debug", { vars: ["absent"] });
    const handlers = "handlers: [!echo {msg: '{{ gone }}', with: {subscribe: s}}]";
    const { code, stderr } = await run("apply", tasks, { more: `${more}\n${handlers}` });
    expect([code, stderr.match(/(?<=^warning: )\w+/gm)]).toEqual([0, ["prot", "absent", "gone"]]);
  });
});
