import { describe, expect, test } from "vitest";
import { echo, task } from "../support/alternate-root.js";
import { onHost, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

const role = (name, files, more = "") => ({
  [`roles/${name}/role.yml`]: `name: ${name}\n${Object.keys(files)
    .filter((file) => /^(tasks|handlers)\//.test(file))
    .map((file) => file.replace(/\/(.*)/, ": [$1]\n"))
    .join("")}${more}`,
  ...Object.fromEntries(Object.entries(files).map(([file, content]) => [`roles/${name}/${file}`, content])),
});

async function echoes(context, tasks, more, files) {
  const { echoed, code, stderr } = await (await onHost(context, "local", { files })).run("apply", tasks, { more });
  expect(code, stderr).toBe(0);
  return echoed;
}

describe("scalars", () => {
  test("a task's are their source text, and a variable's are typed", async (context) => {
    const tasks = `- !echo {msg: 1.10}\n- !echo {msg: 0o644}\n- !echo {msg: True}\n${echo("{{a}} {{b}} {{c}} {{d}} {{e}}")}`;
    expect(await echoes(context, tasks, "vars: {a: 0o755, b: 0755, c: yes, d: 1.0, e: '{{ a }}'}")).toEqual([
      "1.10",
      "0o644",
      "True",
      "493 0755 yes 1.0 {{ a }}",
    ]);
  });

  test("a file saved on Windows reads the same", async () => {
    const text = play("- !shell\n  cmd: |\n    echo a\n    echo b\n  save: r\n- !echo\n  msg: '{{ r.out }}'\n");
    const made = project({ "site.yml": `\ufeff---\n# comment\n${text}`.replaceAll("\n", "\r\n") });
    expect((await runEvents(made, "apply site.yml")).echoed).toEqual(["a\nb"]);
  });
});

describe("roles and handlers", () => {
  test("role tasks come first, then the play's, then the handlers of each, once", async (context) => {
    const notifying = (name) => task("shell", { cmd: "true", and: { notify: name } });
    const files = role("web", {
      "tasks/main.yml": echo("role task") + notifying("play") + notifying("{{ which }}") + notifying("role"),
      "handlers/main.yml":
        echo("role handler", { with: { subscribe: "role" } }) + echo("never", { with: { subscribe: "other" } }),
    });
    const handlers =
      echo("play handler", { with: { subscribe: "play" } }) +
      echo("always") +
      echo("also always", { with: { condition: "true" } });
    const more = `vars: {which: role}\nroles: [{role: web}]\nhandlers:\n${handlers}`;
    expect(await echoes(context, echo("play task"), more, files)).toEqual([
      "role task",
      "play task",
      "role handler",
      "play handler",
      "always",
      "also always",
    ]);
  });

  test("a role has its own files and working directory, and nothing of the role before it", async (context) => {
    const files = {
      ...role(
        "a",
        { "tasks/t.yml": task("copy", { src: "f", dest: "copied" }) + echo("{{ x }}{{ y }}"), "files/f": "of a" },
        "defaults: {x: 1}",
      ),
      ...role("b", { "tasks/t.yml": echo("{{ isdefined x }} {{ isdefined y }}") }),
      "files/f": "of the play",
    };
    const { made, run } = await onHost(context, "local", { files });
    const { echoed } = await run("apply", task("copy", { src: "f", dest: "copied" }), {
      more: "roles: [{role: a, vars: {y: 2}}, b]",
    });
    expect([echoed, made.read("roles/a/copied"), made.read("copied")]).toEqual([
      ["12", "false false"],
      "of a",
      "of the play",
    ]);
  });

  test("the flag beats JET_ROLES_PATH, which beats roles/", async () => {
    const at = (folder) => ({
      [`${folder}/r/role.yml`]: "name: r\ntasks: [t.yml]",
      [`${folder}/r/tasks/t.yml`]: echo(folder),
    });
    const made = project({
      "site.yml": play("[]", "roles: [{role: r}]"),
      ...at("roles"),
      ...at("variable"),
      ...at("flag"),
    });
    const env = { JET_ROLES_PATH: "nowhere:variable" };
    const runs = [
      runEvents(made, "apply site.yml"),
      runEvents(made, "apply site.yml", { env }),
      runEvents(made, "jet local -p site.yml -r flag", { env }),
    ];
    expect((await Promise.all(runs)).flatMap(({ echoed }) => echoed)).toEqual(["roles", "variable", "flag"]);
  });

  test("tags choose tasks, roles and handlers", async (context) => {
    const { run } = await onHost(context, "local", { files: role("r", { "tasks/t.yml": echo("role") }) });
    const tasks = echo("a", { with: { tags: ["a"] } }) + echo("b", { with: { tags: ["b"] } }) + echo("untagged");
    const more = `roles: [{role: r, tags: [r]}]\nhandlers:\n${echo("handler")}`;
    expect((await run("apply", tasks, { more, args: ["--tags", "a:r"] })).echoed).toEqual(["role", "a"]);
  });

  test("a plan says which handlers would run, and runs none", async (context) => {
    const { run } = await onHost(context, "local");
    const { statuses } = await run("plan", task("file", { path: "new", and: { notify: "h" } }), {
      more: "handlers: [!fail {with: {subscribe: h}}]",
    });
    expect(statuses).toEqual(["created", "notified"]);
  });
});

describe("items", () => {
  test("may be a variable, maps, or none at all, and a map keeps nothing of the one before", async (context) => {
    const tasks = [
      echo("{{ item.a }} {{ isdefined item.b }}", { with: { items: [{ a: 1, b: 2 }, { a: 3 }] } }),
      echo("{{ item }}", { with: { items: "list" } }),
      echo("never", { with: { items: "none" } }),
      echo("never", { with: { items: "absent", condition: "(isdefined absent)" } }),
      echo("{{ item }}", { with: { items: [1, 2, 3], condition: "(ne item 2)" } }),
      echo("{{ item }}"),
    ];
    const echoed = await echoes(context, tasks.join(""), "vars: {list: [x, '{{ y }}'], y: why, none: []}");
    expect(echoed).toEqual(["1 true", "3 false", "x", "why", "1", "3", "true"]);
  });

  test("each has its own status, any may notify, and the first failure ends the loop", async (context) => {
    const { made, run } = await onHost(context, "local", { files: { old: "" } });
    const more = `handlers:\n${echo("handled", { with: { subscribe: "h" } })}`;
    const { results } = await run(
      "apply",
      task("file", { path: "{{ item }}", with: { items: ["new", "old"] }, and: { notify: "h" } }),
      { more },
    );
    expect(results).toMatchObject([
      { item: "new", status: "created" },
      { item: "old", status: "matched" },
      { message: "handled" },
    ]);
    const failing = await run("apply", task("file", { path: "{{ item }}", with: { items: ["absent/a", "later"] } }));
    expect([failing.statuses, made.has("later")]).toEqual([["failed"], false]);
  });
});

test("ignore_errors covers neither a fault in rendering nor a retry", async (context) => {
  const { made, run } = await onHost(context, "local");
  const and = { ignore_errors: true, retry: 3, delay: 0 };
  const { results, code, stderr } = await run(
    "apply",
    task("shell", { cmd: "echo x >>tries; false", and }) + echo("{{ trim 1 }}", { and }) + echo("never"),
  );
  expect(results.map(({ ignored }) => ignored)).toEqual([true, undefined]);
  expect([code, made.read("tries")]).toEqual([1, "x\n"]);
  expect(stderr).toContain("ignore_errors turns that off");
});

describe("before any host is touched", () => {
  test("every fault of every file is reported, with its line", async () => {
    const made = project({
      "site.yml": play(
        [
          "- !file {path: touched}",
          "- !cpoy {src: a}",
          "- !copy {src: absent, dest: b}",
          "- !file {path: a, atributes: {}}",
          "- !echo {msg: '{{#if x}}'}",
          "- !echo {msg: '{{ upcsae x }}', with: {condition: (eq 1}}",
          "- !template {src: broken.hb, dest: b}",
          "- shell: ls",
          "- !directory {path: a, recurse: maybe}",
        ].join("\n"),
        "roles: [late, absent]",
      ),
      "templates/broken.hb": "fine\n{{/each}}\n",
      ...role("late", { "handlers/h.yml": "- !shell {}" }),
    });
    const said = await made.fail("apply site.yml");
    const places = [...said.matchAll(/--> (\S+?:\d+)/g)].map(([, place]) => place);
    const expected = [3, 6, 7, 8, 9, 10, 10, 12, 13].map((line) => `site.yml:${line}`);
    expect(places.sort(), said).toEqual([...expected, "roles/late/handlers/h.yml:1", "templates/broken.hb:2"].sort());
    for (const hint of ["Did you mean copy?", "attributes", "upcase", "Write - !shell"]) expect(said).toContain(hint);
    expect(made.has("touched")).toBe(false);
  });

  test.for([
    ["- {name: a, groups: [all], batch_size: 0}", "batch_size"],
    ["- {name: a, groups: [web]}", "With no --inventory"],
    ["- {name: a, hosts: all}", "hosts"],
    ["- {name: a, groups: [all], vars_files: [absent.yml]}", "absent.yml"],
    ["- {name: a, groups: [all], sudo_template: sudo}", "jet_command"],
    ["- {name: a, groups: [all], vars: [a]}", "must be a map"],
    ["[]", "an empty list"],
  ])("%s is refused", async ([text, cause]) => {
    expect(await project({ "site.yml": text }).fail("plan site.yml")).toContain(cause);
  });
});

test.for([
  ["!file {path: a, remove: yes}", "Write true or false."],
  ["!file {path: a, mode: 0o644}", "attributes.mode"],
  ["!file {path: a, when: b}", "with.condition"],
  ["!file {path: a, with: {notify: b}}", "and.notify"],
  ["!file {path: '{{ v }}'}", "Check the variables"],
  ["!file {path: ~/absent/a}", "not expanded"],
  ["!file {path: '{{ ENV_HOME }}'}", "only in !template files"],
  ["!file {path: a, with: {condition: v is defined}}", "(isdefined a)"],
  ["!external {use: crlf}", "Unix line ends"],
])("%s gets advice", async ([written, advice]) => {
  const made = project({
    "site.yml": play(`- ${written}`, "vars: {v: ''}"),
    "modules/crlf": "#!/bin/sh\r\necho {}\r\n",
  });
  expect((await made.run("apply site.yml")).stderr).toContain(advice);
});

test("a src may be made by an earlier task, and --notify runs a handler that --tags leaves out", async (context) => {
  const { made, run } = await onHost(context, "local", { files: { "templates/t": "made", "files/keep": "" } });
  const tagged = { with: { tags: ["a"] } };
  const tasks =
    task("template", { src: "t", dest: "files/mid", ...tagged }) + task("copy", { src: "mid", dest: "out", ...tagged });
  const more = `handlers:\n${echo("handled", { with: { subscribe: "h" } })}`;
  const { echoed } = await run("apply", tasks, { more, args: ["--tags", "a", "--notify", "h"] });
  expect([echoed, made.read("out")]).toEqual([["handled"], "made"]);
});

test("a role whose file is called role.yaml is refused, and the hint names role.yml", async () => {
  const made = project({ "site.yml": play("- !echo {msg: a}", "roles: [web]"), "roles/web/role.yaml": "name: web" });
  expect(await made.fail("validate site.yml")).toContain("Its folder has no role.yml.");
});
