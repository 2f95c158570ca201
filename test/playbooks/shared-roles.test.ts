import { describe, expect, test } from "vitest";
import { localHosts } from "../support/playbooks.js";
import { playWith, roleFiles, withSharedRole } from "../support/shared-roles.js";

const SECRET = "hunter2-hunter2";
const DATA = {
  "hiera.yaml": "version: 5\nhierarchy: [{name: common, path: common.yaml}]",
  "data/common.yaml": `lookup_options: {token: {convert_to: Sensitive}}\ntoken: ${SECRET}\nsize: large`,
  ".env": SECRET,
};
const echo = (text) => `- !echo {msg: ${text.startsWith("!") ? text : JSON.stringify(text)}}\n`;
const withEntry = (vars, more) => ({ entry: `{role: acme::web, vars: ${vars}}`, more });

const CODE = (prefix) => `import { ask } from "kombustion/plugin-api";
export default { prefix: "${prefix}",
  functions: { twice: { dispatch: [{ run: (n) => n * 2 }] }, peek: { dispatch: [{ *run() { return yield* ask.lookup("size"); } }] } },
  modules: { say: { query: () => ({ need: "passive" }), passive: () => ({ message: "said" }) },
    peek: { query: () => ({ need: "passive" }), *passive() { return { message: yield* ask.lookup("size") }; } } } };`;

test("a role needs commands, in validate and plan too", async () => {
  const made = await withSharedRole(roleFiles("- !shell {cmd: touch ran}"));
  made.allow();
  for (const command of ["validate", "plan", "apply"])
    expect(await made.fail([command, "site.yml"])).toMatch(
      /acme::web needs the "commands" grant.*site.yml:3.*Allow: \[commands\] to Plugins.acme in kombustion.yaml/s,
    );
  expect(made.has("ran")).toBe(false);
  await made.allow("commands").succeed("apply site.yml");
  expect(made.has("ran")).toBe(true);
});

test("under an Alias a role has that name, and still finds its own modules and functions", async () => {
  const tasks = `- !acme::say {}\n${echo("{{ acme::twice doubled }}")}`;
  const made = await withSharedRole(
    { ...roleFiles(tasks, {}, "{doubled: !Call [acme::twice, 2]}"), "acme/src/index.js": CODE("Acme") },
    { alias: "Ours" },
  );
  expect(await made.refused()).toContain("Did you mean ours::web?");
  const { results } = await made.write({ "site.yml": playWith("ours::web") }).apply();
  expect(results.map(({ role, message }) => [role, message])).toEqual([
    ["ours::web", "said"],
    ["ours::web", "8"],
  ]);
});

test("a folder named like a shared role still runs, and never takes a plugin's place", async () => {
  const made = await withSharedRole(
    { ...roleFiles(echo("a")), "roles/acme::db/role.yml": "name: db" },
    { entry: "acme::db" },
  );
  await made.succeed("validate site.yml");
  made.write({ "roles/acme::web/role.yml": "name: web", "site.yml": playWith("acme::web") });
  expect(await made.refused()).toContain("and so does roles/acme::web");
});

test("--expect notices a change to any file of a role", async () => {
  const made = await withSharedRole(
    roleFiles(
      '- !external {use: a}\n- !copy {src: "{{ name }}", dest: out}',
      { "modules/a": "#!/bin/sh\necho {}", "files/a": Buffer.from([0, 1]) },
      "{name: a}",
    ),
  );
  await made.succeed("plan site.yml --out plan.json");
  made.write({ "acme/roles/web/files/a": Buffer.from([0, 2]) });
  expect((await made.run("apply site.yml --expect plan.json")).stderr).toContain("from a plugin has changed");
  expect(made.has("out")).toBe(false);
  await made.write({ "acme/roles/web/files/a": Buffer.from([0, 1]) }).succeed("apply site.yml --expect plan.json");
});

describe("files", () => {
  test.each([
    "- !copy {src: ../../../../.env, dest: out}",
    "- !template {src: ../../../package.json, dest: out}",
    '- !copy {src: "{{ here }}/.env", dest: out}',
    '- !copy {src: "{{ ambient }}", dest: out}',
    "- !external {use: /bin/true}",
  ])("a role stays in its package: %s", async (task) => {
    const made = await withSharedRole({ ...roleFiles(task), ...DATA });
    const variables = { here: made.directory, ambient: made.path(".env") };
    expect(await made.refused(["--extra-vars", JSON.stringify(variables)])).toContain(
      "outside the roles of the package",
    );
    expect(made.has("out")).toBe(false);
  });

  test("the project's modules are not a role's", async () => {
    const made = await withSharedRole({
      ...roleFiles("- !external {use: mine}"),
      "modules/mine": "#!/bin/sh\necho {}",
    });
    expect(await made.refused()).toContain("There is no file acme/roles/web/modules/mine");
  });

  test("a path that the entry hands over is the project's file, and only that path", async () => {
    const tasks =
      '- !copy {src: "{{ item }}", dest: out, with: {items: pages}}\n- !template {src: "{{ conf }}", dest: conf}';
    const files = { "files/mine": "mine", "templates/my.hb": "{{ conf }}", "../outside": SECRET, ...DATA };
    const made = await withSharedRole({ ...roleFiles(tasks), ...files }, withEntry("{pages: [mine], conf: my.hb}"));
    expect((await made.apply()).code).toBe(0);
    expect([made.read("out"), made.read("conf")]).toEqual(["mine", "my.hb"]);
    // A default is joined to the user's list.
    expect(await made.write(roleFiles(tasks, {}, "{pages: [../.env]}")).refused()).toContain("There is no file");
    // Such a value is usually a path on the host.
    made.write({
      ...roleFiles(tasks),
      "site.yml": playWith(`{role: acme::web, vars: {pages: [${made.path("../outside")}], conf: my.hb}}`),
    });
    expect(await made.refused()).toContain("outside the roles of the package");
    expect(made.read("out")).toBe("mine");
  });
});

describe("grants", () => {
  const template = ["- !template {src: a, dest: out}", { "templates/a": "{{#if ENV_TOKEN}}{{ ENV_TOKEN }}{{/if}}" }];
  test.each([
    ["files", "a helper", [echo("{{ file '.env' }}")]],
    ["files", "a default", [echo("{{ a }}"), {}, "{a: !Call [file, .env]}"]],
    [
      "files",
      "a block",
      [echo("!Call [join, !Call [map, [.env], !Block {Params: [a], Body: !Call [file, !Var a]}], x]")],
    ],
    ["secrets", "the environment", template],
    ["secrets", "a Deferred", [echo("!Deferred [env, HOME]")]],
  ])("%s is needed for %s, before any change", async (grant, _, role) => {
    const made = await withSharedRole({ ...roleFiles(...role), ...DATA });
    expect(await made.fail("validate site.yml")).toContain(`needs the "${grant}" grant`);
    expect((await made.allow("commands", grant).apply([], { env: { TOKEN: SECRET } })).code).toBe(0);
  });

  test.each([
    ["a condition in a variable", ['- !echo {msg: a, with: {condition: "{{ a }}"}}', {}, `{a: "(file '.env')"}`]],
    ["a list of items", ['- !echo {msg: "{{ item }}", with: {items: a}}', {}, `{a: ["{{ file '.env' }}"]}`]],
    ["a computed template", ['- !template {src: "{{ a }}", dest: out}', template[1], "{a: a}"]],
  ])("what only a run can see is refused then: %s", async (_, role) => {
    const made = await withSharedRole({ ...roleFiles(...role), ...DATA });
    const said = await made.refused([], { env: { TOKEN: SECRET } });
    expect(said).toContain("ask-refused");
    expect(said).not.toContain(SECRET);
  });

  test("project data needs lookup, and its secrets need secrets", async () => {
    const made = await withSharedRole({
      ...roleFiles(echo("{{ lookup 'size' }}") + echo("{{ lookup 'token' }}")),
      ...DATA,
    });
    expect(await made.refused()).toMatch(/needs the \\?"lookup\\?" grant/);
    expect(await made.allow("commands", "lookup").refused()).toMatch(/large.*needs the \\"secrets\\" grant/s);
    expect((await made.allow("commands", "lookup", "secrets").apply()).code).toBe(0);
  });

  test("the project's variables keep the user's authority, and a secret among them must be handed over", async () => {
    const tasks = "- !template {src: a, dest: out}";
    const more = "vars: {size: !Call [lookup, size], token: !Call [lookup, token], home: !Deferred [env, HOME]}";
    const made = await withSharedRole(
      { ...roleFiles(tasks, { "templates/a": "{{ size }} {{ token }} {{ home }}" }), ...DATA },
      { more },
    );
    const handOver = (vars) => made.write({ "site.yml": playWith(`{role: acme::web, vars: ${vars}}`, more) });
    expect(await made.refused()).toContain("add token: !Var token to the vars");
    expect(await handOver("{token: !Var token}").refused()).toContain("Reading home, which holds a secret");
    expect((await handOver("{token: !Var token, home: !Var home}").apply()).code).toBe(0);
    expect(made.read("out")).toBe(`large ${SECRET} ${made.home}`);
  });

  test.each(["- !other::peek {}", echo("{{ (other::peek) }}")])(
    "another plugin has only the grants that both have: %s",
    async (task) => {
      const plugins = { other: { Name: "./other.js", Allow: ["commands", "lookup"] } };
      const made = await withSharedRole({ ...roleFiles(task), "other.js": CODE("Other"), ...DATA }, { plugins });
      expect(await made.refused()).toContain('ask.lookup needs the \\"lookup\\" grant');
      expect((await made.allow("commands", "lookup").apply()).results).toMatchObject([{ message: "large" }]);
    },
  );
});

describe("variables that a role sets", () => {
  test("later tasks get them as data, and only under names that are free", async () => {
    const tasks = `- !set {vars: {version: "2", tier: theirs, facts: {host: db}, list: ["{{ file '.env' }}"]}}\n${echo("{{ tier }}")}`;
    const more = `defaults: {tier: ours}\ntasks:\n${echo("{{ version }} {{ tier }} {{ facts.host }}")}- !echo {msg: "{{ item }}", with: {items: list}}`;
    const made = await withSharedRole({ ...roleFiles(tasks), ...DATA }, { more });
    expect((await made.apply()).echoed).toEqual(["theirs", "2 ours localhost", "{{ file '.env' }}"]);
  });

  test("neither they nor its defaults steer the project's calls", async () => {
    const tasks = `${echo("{{ text }}")}- !set {vars: {path: .env}}\n${echo("{{ text }}")}`;
    const more = "defaults: {path: motd}\nvars: {text: !Call [file, !Var path]}";
    const made = await withSharedRole({ ...roleFiles(tasks, {}, "{path: .env}"), ...DATA, motd: "hello" }, { more });
    expect((await made.apply()).echoed).toEqual(["hello", "hello"]);
  });

  test("a default that the project's variable reads keeps the plugin's grants, and a cycle through both ends", async () => {
    const made = await withSharedRole(
      { ...roleFiles(echo("{{ a }}"), {}, "{b: !Call [lookup, token]}"), ...DATA },
      withEntry("{a: !Var b}"),
    );
    expect(await made.allow("commands", "lookup").refused()).toContain('needs the \\"secrets\\" grant');
    expect(await made.write(roleFiles(echo("{{ a }}"), {}, "{b: !Var a}")).refused()).toContain("a -> b -> a");
  });

  test.each([
    "- !set {vars: {jet_ssh_hostname: localhost}}",
    "- !set {vars: !Call [merge, {jet_ssh_user: root}, {}]}",
    '- !shell {cmd: "true", save: "jet_ssh_{{ part }}"}',
  ])("none says how to reach a host: %s", async (task) => {
    const made = await withSharedRole(roleFiles(task, {}, "{part: port}"));
    expect(await made.refused()).toContain("A shared role cannot set jet_ssh_");
  });
});

test("a role delegates only within its play, to a host that it was handed, or with the flag to localhost", async () => {
  const inventory = localHosts({ web: ["web1", "web2"], db: ["db1"] });
  const made = await withSharedRole({
    ...roleFiles('- !shell {cmd: "true", with: {delegate_to: "{{ to }}"}}'),
    ...inventory,
  });
  const flags = (to, ...more) => ["-i", "inventory", "--extra-vars", JSON.stringify({ to }), ...more];
  const onWeb = (entry) => made.write({ "site.yml": playWith(entry).replace("[all]", "[web]") });
  onWeb("acme::web");
  expect((await made.apply(flags("web2"))).code).toBe(0);
  expect(await made.refused(flags("db1"))).toContain("cannot act on db1");
  expect(await made.refused(flags("localhost"))).toContain("--allow-localhost-delegation");
  expect((await made.apply(flags("localhost", "--allow-localhost-delegation"))).code).toBe(0);
  expect((await onWeb("{role: acme::web, vars: {to: db1}}").apply(flags("db1"))).code).toBe(0);
});
