import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { echo, task } from "../support/alternate-root.js";
import { localHosts, onHost, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

describe("precedence", () => {
  test("is Jet's, with lists joined and maps merged", async () => {
    const layer = (name) => JSON.stringify({ all: [name], last: name, map: { [name]: 1 } });
    const made = project({
      ...localHosts({ parent: { subgroups: ["child"], hosts: [] }, child: ["h"] }, { h: JSON.parse(layer("host")) }),
      "inventory/group_vars/all": layer("all"),
      "inventory/group_vars/parent.yml": layer("parent"),
      "inventory/group_vars/child": layer("child"),
      "roles/r/role.yml": `name: r\ndefaults: ${layer("role")}\ntasks: [t.yml]`,
      "roles/r/tasks/t.yml": `${echo("{{#each all}}{{this}} {{/each}}{{last}} {{len map}}")}- !debug {vars: [all], explain: true}`,
      "one.yml": layer("file1"),
      "two.yml": layer("file2"),
      "extra.yml": "map: null\nall: [extra2]",
      "site.yml": play(
        "[]",
        `defaults: ${layer("play")}\nvars: ${layer("vars")}\nvars_files: [one.yml, two.yml]\nroles: [{role: r, vars: ${layer("entry")}}]`,
      ),
    });
    const { echoed, results } = await runEvents(made, [
      "jet",
      "ssh",
      "-p",
      "site.yml",
      "-i",
      "inventory",
      "-e",
      layer("extra"),
      "-e",
      "@extra.yml",
    ]);
    expect(echoed).toEqual(["play role all parent child host vars file1 file2 entry extra extra2 extra 11"]);
    expect(results[1].message).toContain("# vars of group parent, inventory/group_vars/parent.yml:1");
  });

  test("set replaces a host's variable for the whole run, but not a play's", async () => {
    const set = "- !set {vars: {a: '{{ b }}', b: 2, fixed: new, deep: {x: '{{ b }}'}}}\n";
    const made = project({
      "site.yml":
        play(set + echo("{{ fixed }}"), "defaults: {b: 1}\nvars: {fixed: old}") +
        play(echo("{{ eq a '1' }} {{ b }} {{ deep.x }} {{ fixed }}")),
    });
    expect((await runEvents(made, "apply site.yml")).echoed).toEqual(["old", "true 2 {{ b }} new"]);
  });

  test("ENV_ names are for template files only", async () => {
    const made = project({
      "templates/a.hb": "{{ ENV_COLOUR }} {{ isdefined ENV_PWD }} {{ isdefined ENV_KOMBUSTION_SUDO_PASSWORD }}",
      "site.yml": play(task("template", { src: "a.hb", dest: "a" }) + echo("{{ isdefined ENV_COLOUR }}")),
    });
    const { echoed } = await runEvents(made, "apply site.yml", {
      env: { COLOUR: "red", PWD: "/", KOMBUSTION_SUDO_PASSWORD: "x" },
    });
    expect([made.read("a"), echoed]).toEqual(["red false false", ["false"]]);
  });
});

describe("functions", () => {
  test("are helpers and values, and lookups see the host's facts", async (context) => {
    const files = {
      "hiera.yaml":
        "version: 5\nhierarchy:\n  - {name: Host, path: 'hosts/%{facts.host}.yaml'}\n  - {name: System, path: '%{jet_os_type}.yaml'}\n",
      "data/hosts/localhost.yaml": "size: 3",
      "data/Linux.yaml": "manager: systemd",
    };
    const { run } = await onHost(context, "local", { files });
    const tasks = `- !facts
- !echo {msg: "{{ upcase (join names '-') }} {{ lookup 'manager' }} {{ doubled }}"}
- !echo {msg: !Call [sprintf, "%s/%s", "{{ item }}", !Call [lookup, size]], with: {items: !Call [range, 1, 2]}}`;
    const { echoed, stderr } = await run("plan", tasks, {
      more: "vars:\n  names: [a, b]\n  doubled: !Call [concat, !Var names, !Var names]",
    });
    expect(echoed, stderr).toEqual(["A-B systemd [a, b, a, b, ]", "1/3", "2/3"]);
  });

  test("a cycle among variables is shown", async (context) => {
    const { plan } = await onHost(context, "local");
    expect((await plan(echo("{{ a }}"), { more: "vars: {a: !Var b, b: !Var a}" })).message).toContain("a -> b -> a");
  });
});

describe("an inventory", () => {
  const withScript = (script, files = {}) => {
    const made = project({ "hosts/list": `#!/bin/sh\n${script}`, ...files });
    chmodSync(made.path("hosts/list"), 0o755);
    return made;
  };
  const show = async (made, flags) => JSON.parse((await made.succeed(`jet show-inventory --json ${flags}`)).stdout);

  test("orders groups by depth and then by name, and says where each value came from", async () => {
    const groups = { a: { subgroups: ["deep"], hosts: [] }, z: ["h"], m: ["h"], deep: ["h"] };
    const made = project({
      ...localHosts(groups, { h: { jet_ssh_private_key_passphrase: "hunter2" } }),
      ...Object.fromEntries(
        ["all", ...Object.keys(groups), "stranger"].map((name) => [`inventory/group_vars/${name}`, `v: ${name}`]),
      ),
      "inventory/groups/.hidden": "{",
      "inventory/groups/z~": "{",
    });
    const { hosts } = await show(made, "-i inventory --show-hosts h");
    expect(hosts.h).toMatchObject({ groups: ["all", "a", "m", "z", "deep"], variables: { v: "deep" } });
    expect(hosts.h.origins.v.at(-1)).toBe("vars of group deep, inventory/group_vars/deep:1:1");
    expect((await made.succeed("jet show-inventory -i inventory --show-hosts h")).stdout).not.toContain("hunter2");
    expect((await show(made, "-i inventory")).groups.all).toMatchObject({
      hosts: ["h"],
      subgroups: ["a", "deep", "m", "z"],
    });
  });

  test("may be a program, whose errors are not its output and whose output is not evaluated", async () => {
    const printed = {
      web: {
        hosts: ["w1"],
        children: ["edge"],
        vars: { tag: { "Fn::Call": ["fail", "evaluated"] }, list: ["{{ x }}"] },
      },
      edge: { hostvars: { e1: { n: 1 } } },
      _meta: { vars: { jet_ssh_hostname: "localhost" } },
      _other: 1,
    };
    const made = withScript(`echo warning >&2; echo '${JSON.stringify(printed)}'`, {
      "hosts/host_vars/w1": "n: 2",
      "site.yml": play(task("echo", { msg: "{{ n }} {{ item }} {{ len tag }}", with: { items: "list" } })),
    });
    const { echoed, stderr } = await runEvents(made, "apply site.yml -i hosts/list");
    expect(echoed.sort(), stderr).toEqual(["1 {{ x }} 1", "2 {{ x }} 1"]);
  });

  test.for([
    ["echo {}; echo no token >&2; exit 3", /ended with 3.*no token/s],
    [`echo '{"web": ["a"]}'`, /must be a map/],
    [`echo '{"web": {"host": []}}'`, /hosts/],
    [`echo '{"a": {"children": ["b"]}, "b": {"children": ["a"]}}'`, /cycle/],
  ])("from a program that runs %s is refused", async ([script, cause]) => {
    expect(await withScript(script).fail("jet show-inventory -i hosts/list")).toMatch(cause);
  });
});
