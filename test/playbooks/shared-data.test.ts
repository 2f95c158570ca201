import { describe, expect, test } from "vitest";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { roleFiles, withSharedRole } from "../support/shared-roles.js";
import { echoLookup, levels } from "./lookups.cases.js";

const OF_PROJECT = {
  "hiera.yaml": levels("tiers/%{tier}.yaml", "common.yaml"),
  "data/tiers/front.yaml": "port: 443",
  "data/common.yaml": "lookup_options: {token: {convert_to: Sensitive}}\ntoken: hunter2\ntier: front",
};
const more = "vars: {tier: !Call [lookup, tier]}";

test("a shared role has its own data below the project's", async () => {
  const own = { "hiera.yaml": levels("%{tier}.yaml", "common.yaml"), "data/front.yaml": "user: www\nport: 80" };
  const made = await withSharedRole(
    { ...OF_PROJECT, ...roleFiles(echoLookup("port") + echoLookup("user"), own) },
    { more },
  );
  const { echoed, stderr } = await made.allow("commands", "lookup").apply();
  expect(echoed, stderr).toEqual(["443", "www"]);
  expect((await made.succeed("lookup user --playbook site.yml --role acme::web")).stdout).toBe('"www"\n');
});

test("a shared role's data cannot fetch a secret, by itself or through the project's calls", async () => {
  const own = { "data/common.yaml": `v: "%{lookup('token')}"` };
  const direct = await withSharedRole({ ...OF_PROJECT, ...roleFiles(echoLookup("v"), own) }, { more });
  expect(await direct.allow("commands", "lookup").refused()).toContain('needs the "secrets" grant');
  const entry = "{role: acme::web, vars: {v: !Call [lookup, v, null, null, none]}}";
  const handed = await withSharedRole(
    { ...OF_PROJECT, ...roleFiles('- !echo {msg: "{{ v }}"}', own) },
    { more, entry },
  );
  expect((await handed.apply()).echoed).toEqual(["none"]);
});

test("a lookup that is read through hostvars is made as that host", async () => {
  const made = project({
    ...localHosts({ web: ["a"], db: ["b"] }),
    "hiera.yaml": {
      version: 5,
      hierarchy: [{ name: "Groups", mapped_paths: ["group_names", "group", "%{group}.yaml"] }],
    },
    "data/web.yaml": "at: '%{inventory_hostname}:80'",
    "data/db.yaml": "at: '%{inventory_hostname}:5432'",
    "site.yml": play('- !echo {msg: "{{ hostvars.a.at }} {{ hostvars.b.at }}"}', "vars: {at: !Call [lookup, at]}"),
  });
  expect((await runEvents(made, "apply site.yml -i inventory")).echoed).toEqual(["a:80 b:5432", "a:80 b:5432"]);
  expect((await made.succeed("lookup at -i inventory --host b")).stdout).toBe('"b:5432"\n');
});

test("its own data needs no grant, and never silently wins over the project's", async () => {
  const own = { "data/common.yaml": `user: www\nport: 80\nurl: "http://a:%{lookup('port')}"` };
  const made = await withSharedRole({ ...OF_PROJECT, ...roleFiles(echoLookup("user"), own) }, { more });
  expect((await made.apply()).echoed).toEqual(["www"]);
  for (const key of ["port", "url"]) {
    const said = await made.write(roleFiles(echoLookup(key), own)).refused();
    expect(said).toContain(`Looking up port, which the project's data has, needs the "lookup" grant`);
    expect(said).not.toContain(":443");
  }
});

test("the lookup command gives a shared role no more than a run does", async () => {
  const files = roleFiles(echoLookup("v"), { "data/common.yaml": 'v: "%{text}"' }, "{text: !Call [file, notes]}");
  const made = await withSharedRole({ ...files, notes: "private" });
  const command = "lookup v --playbook site.yml --role acme::web";
  expect(await made.fail(command)).toContain('needs the "files" grant');
  expect((await made.allow("commands", "files").succeed(command)).stdout).toBe('"private"\n');
});

describe("what a shared role wrote never reaches the project's hierarchy", () => {
  const files = {
    "hiera.yaml": levels("nodes/%{::clientcert}.yaml", "tiers/%{tier}.yaml", "tiers/%{item}.yaml", "common.yaml"),
    "data/nodes/db1.yaml": "v: of-db1",
    "data/tiers/gold.yaml": "v: of-gold",
    "data/common.yaml": "v: 'common%{tier}'",
  };
  const entry = "{role: acme::web, vars: {v: !Call [lookup, v]}}";
  const BOTH = `msg: "{{ v }} {{ lookup 'v' }}"`;
  const own = `tasks:\n  ${echoLookup("v")}`;

  test.for([
    ["a default", `- !echo {${BOTH}}`, "{clientcert: db1, tier: gold}"],
    ["!set", `- !set {vars: {clientcert: db1, tier: gold}}\n- !echo {${BOTH}}`],
    ["an item", `- !echo {${BOTH}, with: {items: [gold]}}`],
    ["an include's item", "- !include {file: more.yml, with: {items: [gold]}}"],
    ["include vars", "- !include {file: more.yml, vars: {clientcert: db1, tier: gold}}"],
    ["save", `- !shell {cmd: printf gold, save: tier}\n- !echo {${BOTH}}`],
    ["an override", `- !echo {msg: "{{ v }} {{ w }}"}`, "{w: !Call [lookup, v, {override: {tier: gold}}]}"],
  ])("%s", async ([, tasks, defaults]) => {
    const role = roleFiles(tasks, { "tasks/more.yml": `- !echo {${BOTH}}` }, defaults);
    const made = await withSharedRole({ ...files, ...role }, { entry, more: own });
    const { echoed, stderr } = await made.allow("commands", "lookup").apply();
    expect(echoed, stderr).toEqual(["common common", "common"]);
  });

  test.for(["chosen", "hostvars.localhost.chosen"])("nor through the user's !Var %s", async (name) => {
    const role = roleFiles("- !set {vars: {chosen: gold}}");
    const made = await withSharedRole({ ...files, ...role }, { more: `vars: {tier: !Var ${name}}\n${own}` });
    const said = await made.refused();
    expect(said).toMatch(/no variable called chosen/);
    expect(said).toContain("what a shared role wrote");
    expect(said).not.toContain("of-gold");
  });

  test("its own hierarchy has the role's value, and the project's the user's", async () => {
    const data = { "hiera.yaml": levels("%{tier}.yaml"), "data/own.yaml": "w: '%{tier}'" };
    const role = roleFiles(`- !set {vars: {tier: own}}\n- !echo {msg: "{{ lookup 'v' }} {{ lookup 'w' }}"}`, data);
    const made = await withSharedRole({ ...files, ...role }, { more: "defaults: {tier: gold}" });
    expect((await made.allow("commands", "lookup").apply()).echoed).toEqual(["of-gold own"]);
  });

  test("nor can its variable have a level left out of the user's call", async () => {
    const data = { "hiera.yaml": levels("%{tier}.yaml"), "data/of-gold.yaml": "w: kept" };
    const role = roleFiles(echoLookup("w"), data, "{tier: !Var v}");
    const made = await withSharedRole({ ...files, ...role }, { entry, more: "defaults: {tier: gold}" });
    const { echoed, stderr } = await made.apply();
    expect(echoed, stderr).toEqual(["kept"]);
  });
});

test("a shared role with no data takes its default without a word", async () => {
  const role = roleFiles("- !echo {msg: !Call [lookup, absent, null, null, none]}");
  const made = await withSharedRole({ ...OF_PROJECT, ...role }, { more });
  expect(await made.apply()).toMatchObject({ echoed: ["none"], stderr: "" });
});
