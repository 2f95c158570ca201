import { describe, expect, test } from "vitest";
import { fn, functionPlugin, SECRET } from "../support/functions.js";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { echoLookup, levels } from "./lookups.cases.js";

const BY_ROLE = {
  "hiera.yaml": levels("nodes/%{trusted.certname}.yaml", "roles/%{role}.yaml", "common.yaml"),
  "data/roles/web.yaml": "v: web",
  "data/roles/db.yaml": "v: db",
  "data/common.yaml": "v: common",
};

const HOSTS = localHosts({ servers: ["a", "b"] });

/** Runs a play on the hosts a and b, or on this machine. `said` has each host's echoes. */
async function run(files, tasks, more = "", args = [], command = "apply") {
  const made = project({ "site.yml": play(tasks, more), ...files });
  const inventory = made.has("inventory") ? ["-i", "inventory"] : [];
  const ended = await runEvents(made, [command, "site.yml", ...inventory, ...args]);
  const echoes = ended.results.filter(({ module, status }) => module === "echo" && status === "passive");
  const of = (host) => echoes.filter((one) => one.host === host).map(({ message }) => message);
  return { ...ended, said: { a: of("a"), b: of("b") } };
}

describe("a host's variables", () => {
  test.for(["%{role}", "%{::role}", "%{facts.role}"])("choose a level as %s, for each host", async (name) => {
    const hosts = localHosts({ servers: ["a", "b"] }, { a: { role: "web" }, b: { role: "db" } });
    const files = { ...BY_ROLE, ...hosts, "hiera.yaml": levels(`roles/${name}.yaml`, "common.yaml") };
    expect(await run(files, echoLookup("v"))).toMatchObject({ said: { a: ["web"], b: ["db"] }, stderr: "" });
  });

  test("have the precedence that they have in templates", async () => {
    const files = { ...BY_ROLE, ...HOSTS, "inventory/group_vars/servers": "role: web" };
    const both = `- !echo {msg: "{{ role }} {{ lookup 'v' }}"}`;
    expect((await run(files, both, "defaults: {role: db}")).said.a).toEqual(["web web"]);
    expect((await run(files, both, "vars: {role: db}")).said.a).toEqual(["db db"]);
    expect((await run(files, both, "vars: {role: db}", ["--extra-vars", '{"role": "web"}'])).said.a).toEqual([
      "web web",
    ]);
  });

  test("are read again after !set, and for each item", async () => {
    const files = { ...BY_ROLE, "data/common.yaml": "w: '%{size}-%{item}'" };
    const tasks = `${echoLookup("v")}- !set {vars: {role: db}}\n${echoLookup("v")}- !set {vars: {role: web}}\n${echoLookup("v")}
- !echo {msg: "{{ lookup 'w' }}", with: {items: [x, y]}}
- !set {vars: {base: big}}
- !echo {msg: "{{ lookup 'w' }}", with: {items: [y]}}`;
    const { echoed, stderr } = await run(
      files,
      tasks,
      "defaults: {role: web, base: small, size: !Call [upcase, !Var base]}",
    );
    expect(echoed, stderr).toEqual(["web", "db", "web", "SMALL-x", "SMALL-y", "BIG-y"]);
  });

  test("fill mapped_paths and values, and a version keeps its spelling", async () => {
    const files = {
      "hiera.yaml": { version: 5, hierarchy: [{ name: "Apps", mapped_paths: ["apps", "app", "apps/%{app}.yaml"] }] },
      "data/apps/shop.yaml": "v: ['shop %{db.host}']",
      "data/apps/1.10.yaml": "v: ['%{version}']",
    };
    const tasks = "- !echo {msg: !Call [join, !Call [lookup, v, Array, unique], ',']}";
    const { echoed, stderr } = await run(files, tasks, "vars: {apps: [shop, 1.10], db: {host: db1}, version: 1.10}");
    expect(echoed, stderr).toEqual(["shop db1,1.10"]);
  });

  test("do not replace the run's own facts", async () => {
    const files = { ...BY_ROLE, ...HOSTS, "data/nodes/a.yaml": "v: '%{host} %{trusted.hostname} %{clientcert}'" };
    const { said } = await run(files, echoLookup("v"), "vars: {role: web, host: b, trusted: {certname: a}}");
    expect(said).toEqual({ a: ["a a a"], b: ["web"] });
  });

  test("warn once for a host that lacks one", async () => {
    const { echoed, stderr } = await run(BY_ROLE, echoLookup("v").repeat(2));
    expect([echoed, stderr.match(/role is no fact or variable/g).length]).toEqual([["common", "common"], 1]);
  });

  test("make a lookup unknown in a plan, if only a command gives them", async () => {
    const files = { ...BY_ROLE, "hiera.yaml": levels("roles/%{asked.out}.yaml", "common.yaml") };
    const tasks = `- !shell {cmd: printf db, save: asked}\n${echoLookup("v")}`;
    expect((await run(files, tasks, "", [], "plan")).statuses).toEqual(["executed", "unknown"]);
    expect((await run(files, tasks)).echoed).toEqual(["db"]);
  });

  test("can choose how the host is reached", async () => {
    const files = { ...BY_ROLE, "inventory/groups/servers": { hosts: ["a"] }, "data/roles/web.yaml": "at: localhost" };
    const { statuses, stderr } = await run(
      files,
      "- !echo {msg: hi}",
      "vars: {role: web, jet_ssh_hostname: !Call [lookup, at]}",
    );
    expect(statuses, stderr).toEqual(["passive"]);
  });
});

describe("a variable that is itself a lookup", () => {
  const files = {
    ...HOSTS,
    "hiera.yaml": {
      version: 5,
      hierarchy: [
        { name: "All", paths: ["nodes/%{host}.yaml", "tiers/%{tier}.yaml", "roles/%{role}.yaml", "common.yaml"] },
      ],
    },
    "data/nodes/a.yaml": "role: web",
    "data/nodes/b.yaml": "role: db",
    "data/roles/web.yaml": "tier: front",
    "data/roles/db.yaml": "tier: back",
    "data/tiers/front.yaml": "v: 1",
    "data/tiers/back.yaml": "v: 2",
    "data/common.yaml": "motd: 'hello %{motd}'",
  };
  const vars = "vars: {role: !Call [lookup, role], tier: !Call [lookup, tier], motd: !Call [lookup, motd]}";

  test.for([
    ["{{ role }} {{ tier }} {{ lookup 'v' }}", "web front 1", "db back 2"],
    ["{{ lookup 'v' }} {{ tier }} {{ role }}", "1 front web", "2 back db"],
  ])("is found without the levels that use it: %s", async ([msg, a, b]) => {
    const tasks = `- !echo {msg: "${msg}"}\n`.repeat(2);
    expect(await run(files, tasks, vars)).toMatchObject({ said: { a: [a, a], b: [b, b] }, stderr: "" });
  });

  test("cannot be in its own value", async () => {
    const { statuses, stderr } = await run(files, '- !echo {msg: "{{ motd }}"}', vars);
    expect([statuses, stderr]).toEqual([
      ["failed", "failed"],
      expect.stringContaining("looks up data that uses %{motd}"),
    ]);
  });

  test("fails the lookup if it has no value", async () => {
    const { said, recap, stderr } = await run({ ...files, "data/nodes/b.yaml": "" }, echoLookup("v"), vars);
    expect([said.a, recap.failed, stderr]).toEqual([["1"], ["b"], expect.stringContaining("no value was found")]);
  });
});

describe("a secret variable", () => {
  test.for([
    [`!Call [sensitive, ${SECRET}]`, "role is Sensitive"],
    ["!Deferred [env, HOME]", "role is Deferred"],
  ])("cannot be in a path: %s", async ([value, message]) => {
    const files = { ...BY_ROLE, "vars.yml": `role: ${value}` };
    const { stdout, stderr } = await run(files, echoLookup("v"), "vars_files: [vars.yml]");
    expect(stderr).toContain(message);
    expect(stdout + stderr).not.toContain(SECRET);
  });

  test("makes a value Sensitive", async () => {
    const files = { "hiera.yaml": levels("common.yaml"), "data/common.yaml": "v: 'pw=%{pw}'" };
    const { echoed } = await run(files, echoLookup("v"), `vars: {pw: !Call [sensitive, ${SECRET}]}`);
    expect(echoed).toEqual(["Sensitive [value redacted]"]);
  });

  test.for([
    ["lookup", "[] localhost false"],
    ["lookup, secrets", `[${SECRET}] localhost false`],
  ])("that nothing marks is kept from a plugin: %s", async ([grants, expected]) => {
    const peek =
      '*run() { return (yield* ask.interpolate("[%{pw}] %{facts.host}")) + " " + ("pw" in (yield* ask.call("facts"))); }';
    const made = project({
      "acme.ts": functionPlugin(`functions: { ${fn("peek", peek)} }`),
      "kombustion.yaml": `Plugins: {acme: {Name: ./acme.ts, Allow: [${grants}]}}`,
      "site.yml": play("- !echo {msg: !Call [acme::peek]}", `vars: {pw: ${SECRET}}`),
    });
    await made.succeed("lock");
    expect((await runEvents(made, "apply site.yml")).echoed).toEqual([expected]);
  });
});

describe("a host's output", () => {
  const saying = (text, hierarchy) =>
    run(
      {
        ...HOSTS,
        "hiera.yaml": hierarchy,
        "data/nodes/b.yaml": "v: of-b",
        "data/b.yaml": "v: of-b",
        "own.yaml": "v: outside",
      },
      `- !shell {cmd: "printf %s '${text}'", save: said}\n${echoLookup("v")}`,
      "",
      ["--limit-hosts", "a"],
    );
  const glob = { version: 5, hierarchy: [{ name: "L0", glob: "%{said.out}.yaml" }] };

  test.for([
    ["../own", levels("%{said.out}.yaml"), "out of its folder"],
    ["nodes/b", levels("%{said.out}.yaml"), "has a / in it"],
    ["*", glob, "has a * in it"],
    ["{b,c}", glob, "has a { in it"],
    ["b", levels("%{trusted.certname}.yaml", "%{said.out}.yaml"), "the data of the host b"],
  ])("cannot choose a file with %s", async ([text, hierarchy, message]) => {
    expect(await saying(text, hierarchy)).toMatchObject({ echoed: [], stderr: expect.stringContaining(message) });
  });

  test("is not confused with a variable that is written out", async () => {
    const files = { ...BY_ROLE, "data/roles/web/front.yaml": "v: front" };
    expect((await run(files, echoLookup("v"), "vars: {role: web/front}")).echoed).toEqual(["front"]);
  });

  test.for([
    ["web1.dc1.example", "web1.dc1.example", "found"],
    ["web1", "web1.dc1.example", "found"],
    ["web1", "db1.example", "the data of the host db1"],
    ["web1.dc1.example", "web1.dc2.example", "the data of the host web1.dc2.example"],
  ])("the host %s that calls itself %s gets: %s", async ([own, reported, expected]) => {
    const [hostname, ...domain] = reported.split(".");
    for (const path of ["%{facts.networking.fqdn}.yaml", "%{::hostname}.%{::domain}.yaml"]) {
      const made = project({
        ...localHosts({ servers: [own, "db1", "web1.dc2.example"] }),
        "hiera.yaml": levels(path),
        [`data/${reported}.yaml`]: "v: found",
        "facts.json": { networking: { fqdn: reported, hostname, domain: domain.join(".") } },
      });
      const { stdout, stderr } = await made.run(`lookup v -i inventory --host ${own} --facts facts.json`);
      expect(stdout + stderr).toContain(expected);
    }
  });
});

test("hiera.yaml is looked for beside the playbook, if the project has none", async () => {
  const data = (folder, value) => ({
    [`${folder}/hiera.yaml`]: "version: 5",
    [`${folder}/data/common.yaml`]: `v: ${value}`,
  });
  const site = play(echoLookup("v"));
  const made = project({ ...data("ops", "ops"), "ops/site.yml": site });
  expect((await runEvents(made, "apply ops/site.yml")).echoed).toEqual(["ops"]);
  const both = await runEvents(made.write(data(".", "root")), "apply ops/site.yml");
  expect(both.echoed).toEqual(["root"]);
  expect(both.stdout).toContain("ops/hiera.yaml is not read");
});

test("a plugin's backend is read once for all of a host's tasks", async () => {
  const made = project({
    "acme.ts": functionPlugin('backends: { all: { data_hash() { console.log("reading"); return { v: "plugin" }; } } }'),
    "kombustion.yaml": "Plugins: {acme: {Name: ./acme.ts}}",
    "hiera.yaml": { version: 5, hierarchy: [{ name: "L0", uri: "%{role}", data_hash: "acme::all" }] },
    "site.yml": play(`${echoLookup("v")}- !set {vars: {other: 1}}\n${echoLookup("v")}`, "vars: {role: web}"),
  });
  await made.succeed("lock");
  const { echoed, stderr } = await runEvents(made, "apply site.yml --verbose");
  expect([echoed, stderr.match(/reading/g).length]).toEqual([["plugin", "plugin"], 1]);
});
