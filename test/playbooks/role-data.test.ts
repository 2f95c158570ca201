import { describe, expect, test } from "vitest";
import { toJson } from "../../src/documents/value.js";
import { FunctionDispatcher } from "../../src/functions/dispatcher.js";
import { Hiera } from "../../src/functions/lookup/hiera.js";
import { blocks } from "../support/manual.js";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { roleFiles } from "../support/shared-roles.js";
import { echoLookup, levels } from "./lookups.cases.js";

const role = (name, tasks, more = "") => ({
  [`roles/${name}/role.yml`]: `name: ${name}\ntasks: [main.yml]\n${more}`,
  [`roles/${name}/tasks/main.yml`]: tasks,
});

const withDefault = "- !echo {msg: !Call [lookup, v, null, null, none]}\n";

test("each role sees its own data and no other's, with no hiera.yaml at all", async () => {
  const made = project({
    ...role("web", '- !echo {msg: "{{ port }}"}\n', "defaults: {port: !Call [lookup, v]}"),
    ...role("db", echoLookup("v")),
    ...role("bare", withDefault),
    "roles/web/data/common.yaml": "v: 80",
    "roles/db/data/common.yaml": "v: 5432",
    "site.yml": play(withDefault, "roles: [web, db, bare]"),
  });
  expect((await runEvents(made, "apply site.yml")).echoed).toEqual(["80", "5432", "none", "none"]);
});

describe("below the project's data", () => {
  const files = {
    ...localHosts({ web: ["a"] }, { a: { size: "big" } }),
    ...role("web", ["port", "workers", "user", "last"].map(echoLookup).join("")),
    "hiera.yaml": levels("nodes/%{trusted.certname}.yaml", "common.yaml"),
    "data/nodes/a.yaml": "port: 8080",
    "data/common.yaml": "settings: {gzip: true, modules: [ssl]}\npassword: of-project\nextra: [a]",
    "roles/web/hiera.yaml": {
      ...levels("%{size}.yaml", "%{facts.kernel}.yaml", "common.yaml"),
      default_hierarchy: [{ name: "Last", path: "last.yaml" }],
    },
    "roles/web/data/big.yaml": "workers: 16",
    "roles/web/data/Linux.yaml": "user: www",
    "roles/web/data/Darwin.yaml": "user: www",
    "roles/web/data/common.yaml": `lookup_options: {settings: {merge: deep}, password: {convert_to: Sensitive}}
port: 80\nworkers: 1\nsettings: {gzip: false, root: /srv, modules: [core]}`,
    "roles/web/data/last.yaml": "last: resort\nextra: [b]",
    "facts.json": { kernel: "Linux" },
    "site.yml": play("[]", "roles: [web]"),
  };
  const AS_ROLE = "--playbook site.yml -i inventory --role web";
  const lookUp = async (args) => JSON.parse((await project(files).succeed(`lookup ${args} --facts facts.json`)).stdout);

  test("it has a hierarchy of variables and facts", async () => {
    const { echoed, stderr } = await runEvents(project(files), "apply site.yml -i inventory");
    expect([echoed, stderr]).toEqual([["8080", "16", "www", "resort"], ""]);
  });

  test("merges and options reach across the layers, but not into default_hierarchy", async () => {
    expect(await lookUp(`settings ${AS_ROLE}`)).toEqual({ gzip: true, root: "/srv", modules: ["core", "ssl"] });
    expect(await lookUp(`password ${AS_ROLE}`)).toBe("Sensitive [value redacted]");
    expect(await lookUp(`extra --merge unique ${AS_ROLE}`)).toEqual(["a"]);
    expect(await lookUp("settings -i inventory --host a")).toEqual({ gzip: true, modules: ["ssl"] });
  });

  test("--explain shows both layers, and a missing fact matters only once its level is reached", async () => {
    const { stdout, stderr } = await project(files).succeed(`lookup workers ${AS_ROLE} --explain`);
    expect(stdout).toBe("16\n");
    expect(stderr).toMatch(
      /through hiera.yaml and roles\/web\/hiera.yaml.*nodes\/a.yaml.*no such key.*L0 of the role web.*found 16/s,
    );
    expect(await project(files).fail(`lookup user ${AS_ROLE}`)).toContain("Pass --facts");
  });

  test.for([
    ["-i inventory --host z", "no host called z"],
    ["--role web", "--role needs --playbook"],
    ["--playbook site.yml --role wbe", "Did you mean web?"],
  ])("the lookup command refuses %s", async ([args, message]) => {
    expect(await project(files).fail(`lookup port ${args}`)).toContain(message);
  });
});

describe("a role from a package", () => {
  const FOLDER = "acme@1.0.0/roles/web";

  function lookUp(level, merge = "first") {
    const { directory } = project({ "secret.yaml": "v: outside", [`${FOLDER}/data/disk.yaml`]: "v: outside" });
    const held = new Map(
      Object.entries({
        "hiera.yaml": JSON.stringify({ version: 5, hierarchy: [{ name: "L", ...level(directory) }] }),
        "data/b.yaml": "v: b",
        "data/a.yaml": "v: a",
        "data/more/c.yaml": "v: c",
      }).map(([path, text]) => [`${FOLDER}/${path}`, Buffer.from(text)]),
    );
    const below = (folder) => [...held.keys()].flatMap((path) => path.split(`${folder}/`).slice(1));
    const files = { below, has: (path) => held.has(path) || below(path).length > 0, bytes: (path) => held.get(path) };
    const context = { workspace: { directory, variables: {} }, facts: new Map(), plugins: async () => [] };
    const hiera = new Hiera(context, {
      name: "a",
      role: { name: "acme::web", folder: FOLDER, files },
      warned: new Set(),
    });
    return hiera.find("v", { merge }, new FunctionDispatcher(context, hiera).frame());
  }

  test("reads its data from the package, and nothing from the disk", async () => {
    expect(await lookUp(() => ({ paths: ["disk.yaml", "more", "b.yaml"] }))).toBe("b");
    expect(toJson(await lookUp(() => ({ glob: "*.y?ml" }), "unique"))).toEqual(["a", "b"]);
    expect(toJson(await lookUp(() => ({ glob: "**/{c,[!bc]}.yaml" }), "unique"))).toEqual(["c", "a"]);
  });

  test.for([
    () => ({ path: "../../../../secret.yaml" }),
    () => ({ path: "../../db/data/common.yaml" }),
    (directory) => ({ path: `${directory}/secret.yaml` }),
    (directory) => ({ datadir: directory, path: "secret.yaml" }),
    () => ({ glob: "{a,../../../../secret}.yaml" }),
  ])("cannot leave its folder: %#", async (level) => {
    await expect(lookUp(level)).rejects.toThrow("only inside its own folder");
  });

  test.for([{ lookup_key: "eyaml_lookup_key" }, { data_hash: "vault::all" }])("cannot use %o", async (backend) => {
    await expect(lookUp(() => ({ path: "a.yaml", ...backend }))).rejects.toThrow("package may not");
  });
});

test("the hierarchies in the manual work as written", async () => {
  const [ofProject, ofRole] = blocks("docs/playbook-data.md", "yaml");
  const made = project({
    ...localHosts({ web: ["web1"] }, { web1: { tier: "front" } }),
    ...role("nginx", echoLookup("port") + echoLookup("user")),
    "hiera.yaml": ofProject,
    "data/tiers/front.yaml": "port: 443",
    "roles/nginx/hiera.yaml": ofRole,
    "roles/nginx/data/common.yaml": "port: 80\nuser: www",
    "site.yml": play("[]", "roles: [nginx]"),
  });
  expect(await runEvents(made, "apply site.yml -i inventory")).toMatchObject({ echoed: ["443", "www"], stderr: "" });
});

describe("Puppet's names for a host", () => {
  const run = (name, tasks, more) => {
    const made = project({
      ...localHosts({ web: ["a"] }),
      ...role("web", tasks + echoLookup("v"), "defaults: {hostname: shop, fqdn: shop, clientcert: shop, kernel: shop}"),
      "hiera.yaml": levels(`nodes/%{${name}}.yaml`, "common.yaml"),
      "data/nodes/shop.yaml": "v: switched",
      "data/common.yaml": "v: common",
      "site.yml": play("[]", `roles: [web]\n${more}`),
    });
    return runEvents(made, "apply site.yml -i inventory");
  };

  test.for([
    ["hostname", "", "", "common"],
    ["::fqdn", "", "", "common"],
    ["kernel", "", "", "common"],
    ["hostname", "- !set {vars: {hostname: shop}}\n", "", "common"],
    ["hostname", "", "vars: {hostname: shop}", "switched"],
    ["facts.hostname", "", "vars: {hostname: shop}", "common"],
    ["facts.fqdn", "", "vars: {fqdn: shop}", "common"],
    ["clientcert", "", "vars: {clientcert: shop}", "common"],
  ])("%s, with %j and %j, gives %s", async ([name, tasks, more, value]) => {
    const { echoed, stderr } = await run(name, tasks, more);
    expect(echoed, stderr).toEqual([value]);
  });
});

test("the user's include vars choose a level", async () => {
  const made = project({
    ...role("web", "- !include {file: more.yml, vars: {tier: gold}}"),
    "roles/web/tasks/more.yml": echoLookup("v"),
    "hiera.yaml": levels("%{tier}.yaml"),
    "data/gold.yaml": "v: gold",
    "site.yml": play("[]", "roles: [web]"),
  });
  expect((await runEvents(made, "apply site.yml")).echoed).toEqual(["gold"]);
});

test.for([
  ["hiera.yml", 1, /web\/hiera.yml is not read.*Rename it to hiera.yaml/s],
  ["data/common.yml", 1, /common.yml is not read.*Rename it to data\/common.yaml/s],
  ["defaults/main.yml", 0, /defaults\/main.yml is not read.*under defaults in role.yml/s],
])("a role's %s is named as unread", async ([file, code, said]) => {
  const shared = roleFiles(withDefault, { [file]: "v: 1" });
  const local = { ...role("web", withDefault), [`roles/web/${file}`]: "v: 1" };
  const made = project({ ...shared, ...local, "site.yml": play("[]", "roles: [web]") });
  for (const command of ["apply site.yml", "validate site.yml", "plugin test acme", "plugin pack acme"]) {
    const ended = await made.run(command);
    expect([ended.code, ended.stdout + ended.stderr], command).toEqual([code, expect.stringMatching(said)]);
  }
});

test.for([
  [["web1"], "web1.example.test", /web1.example.test.yaml is not read/],
  [["web1.example.test"], "web1", /nodes\/web1.yaml is not read/],
  [["web1", "web1.example.test"], "web1.example.test", /^$/],
  [["web1"], "web10.example.test", /^$/],
])("with the hosts %j, the first is told of the file %s: %s", async ([hosts, name, said]) => {
  const made = project({
    ...localHosts({ web: hosts }),
    "hiera.yaml": levels("nodes/%{trusted.certname}.yaml", "common.yaml"),
    [`data/nodes/${name}.yaml`]: "v: 1",
    "data/common.yaml": "v: 2",
  });
  expect((await made.succeed(`lookup v -i inventory --host ${hosts[0]}`)).stderr).toMatch(said);
});

test.for([
  ["v -i inventory", /pp_role is no fact.*no certificate/s],
  ["v -e live", /no manifest here.*Environments: \{ live: \{\} \}/s],
  ["v --node a", /Did you mean --host\?/],
  ["pin --type Integer", /is text.*ask for Sensitive\[String\]/],
  ["pin --type Sensitive[Integer]", /is text.*ask for Sensitive\[String\]/],
  ["count --type Integer", /ask for Sensitive\[Integer\]/],
])("lookup %s has a hint", async ([args, said]) => {
  const made = project({
    ...localHosts({ web: ["a"] }),
    "hiera.yaml": levels("%{trusted.extensions.pp_role}.yaml", "common.yaml"),
    "data/common.yaml": "v: 1\npin: '12'\ncount: 1\nlookup_options: {'^pin|count': {convert_to: Sensitive}}",
  });
  expect((await made.run(`lookup ${args}`)).stderr).toMatch(said);
});
