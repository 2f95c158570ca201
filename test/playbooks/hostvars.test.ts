import { describe, expect, test } from "vitest";
import { localHosts, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

const SECRET = "hunter2-s3cret";
const GROUPS = { web: { hosts: ["web2", "web1"], subgroups: ["canary"] }, canary: ["web3.example.com"], lb: ["lb1"] };
const VARIABLES = {
  web1: { address: "10.0.0.1", backup: true, ports: [80, 443] },
  web2: { address: "10.0.0.2" },
  "web3.example.com": { address: "10.0.0.3", ports: [8080] },
};
const ADDRESSES = "10.0.0.1;10.0.0.2;10.0.0.3;";

const playOn = (group, tasks, more = "") => `- { name: ${group}, groups: [${group}], ${more} tasks: [${tasks}] }\n`;
const echo = (text) => `!echo { msg: ${JSON.stringify(text)} }`;
const ofHost = (name, text) => ({ [`inventory/host_vars/${name}`]: `jet_ssh_hostname: localhost\n${text}\n` });

function run(site, { files = {}, args = [], command = "apply" } = {}) {
  const made = project({ ...localHosts(GROUPS, VARIABLES), "site.yml": site, ...files });
  return runEvents(made, [command, "site.yml", "-i", "inventory", ...args]).then((ended) => ({ ...ended, made }));
}

/** What lb1 prints for the template, or else the error. */
async function onBalancer(text, options) {
  const { results, stderr } = await run(playOn("lb", echo(text), options?.more), options);
  return results.at(-1)?.message ?? stderr;
}

test.each([
  ['{{#each groups.web}}{{ lookup (lookup @root.hostvars this) "address" }};{{/each}}', ADDRESSES],
  ['{{#each groups.web as |h|}}{{ lookup (lookup ../hostvars h) "address" }};{{/each}}', ADDRESSES],
  ["{{#each groups.web}}{{#with (lookup @root.hostvars this)}}{{ address }};{{/with}}{{/each}}", ADDRESSES],
  ["{{#each groups.web as |h|}}{{#with (lookup ../hostvars h) as |v|}}{{ v.address }};{{/with}}{{/each}}", ADDRESSES],
  ["{{#each hostvars as |v|}}{{#if v.address}}{{ v.address }};{{/if}}{{/each}}", ADDRESSES],
  ['{{#*inline "p"}}{{ address }}{{ end }}{{/inline}}{{> p hostvars.web1 end="!"}}', "10.0.0.1!"],
  ['{{#each groups.web}}{{#if (lookup (lookup ../hostvars this) "backup")}}{{ this }}{{/if}}{{/each}}', "web1"],
  ["{{ hostvars.[web3.example.com].group_names }} {{ hostvars.web1.inventory_hostname }}", "[canary, web, ] web1"],
  ["{{ inventory_hostname }} {{ group_names }} {{ groups.all }}", "lb1 [lb, ] [lb1, web1, web2, web3.example.com, ]"],
  ["{{ default hostvars.web2.ports.0 81 }} {{ default hostvars.web1.ports.0 81 }}", "81 80"],
  ['{{ get hostvars.web1 "address" }} {{ isdefined groups }}', "10.0.0.1 true"],
])("%s, whatever the limit", async (text, expected) => {
  expect(await onBalancer(text, { args: ["--limit-hosts", "lb1"] })).toBe(expected);
});

test.each([
  ["{{ hostvars.web2.backup }}", "The host web2 has no variable called backup."],
  ['{{#each groups.web}}{{ lookup (lookup @root.hostvars this) "backup" }}{{/each}}', "host web2 has no variable"],
  ["{{#with hostvars.web2}}{{ adress }}{{/with}}", "web2 has no variable called adress.\nDid you mean address?"],
  ['{{ lookup hostvars "web9" }}', "The inventory has no host called web9."],
  ["{{ to_json hostvars }}", "hostvars cannot be used as one value."],
  ['{{ trim (lookup hostvars.web2 "backup") }}', "web2 has no variable called backup"],
])("%s is an error", async (text, expected) => {
  expect(await onBalancer(text)).toContain(expected);
});

test.each([
  ["{{#each groups.wbe}}x{{/each}}", /groups\.wbe is not defined[\s\S]*Did you mean web/],
  ["{{ hostvars.wbe1.address }}", /Did you mean web1/],
  ["{{#each groups.web}}{{ lookup hostvars this }}{{/each}}", /@root\.hostvars/],
])("%s is refused before the first task", async (text, expected) => {
  const { results, stderr } = await run(playOn("lb", `!file { path: first }, ${echo(text)}`));
  expect([results, stderr]).toEqual([[], expect.stringMatching(expected)]);
});

test("validate knows the names with no inventory, and an optional variable called group is no typo", async () => {
  const text = "{{ groups.web }}{{ hostvars.a.b }}{{ inventory_hostname }}{{ group_names }}{{ default group 1 }}";
  const { stderr } = await project({ "site.yml": playOn("web", echo(text)) }).succeed("validate site.yml");
  expect(stderr).not.toContain("not defined");
});

test("items, conditions, !Var and template files read them", async () => {
  const { echoed, made } = await run(
    playOn(
      "lb",
      `!echo { msg: "{{ item }}", with: { items: groups.web, condition: '(ne (lookup (lookup hostvars item) "address") "10.0.0.2")' } },
      !echo { msg: "{{ item }}", with: { items: hostvars.web3.example.com.ports } },
      ${echo("{{ both }}")}, !template { src: lb.hb, dest: lb.conf }`,
      "vars: { both: !Call [join, [!Var hostvars.web1.address, !Var hostvars.web1.ports.1, !Var hostvars.web3.example.com.address, !Var groups.web.0], /] },",
    ),
    { files: { "templates/lb.hb": "{{ hostvars.web2.address }}" } },
  );
  expect(echoed).toEqual(["web1", "web3.example.com", "8080", "10.0.0.1/443/10.0.0.3/web1"]);
  expect(made.read("lb.conf")).toBe("10.0.0.2");
});

test("a play's variables count only for its own hosts, and extra variables for all", async () => {
  const text = "{{ hostvars.lb1.address }} {{ hostvars.web1.address }} {{ hostvars.web1.x }}";
  const options = { more: "vars: { address: own },", args: ["--extra-vars", '{"x": 1}'] };
  expect(await onBalancer(text, options)).toBe("own 10.0.0.1 1");
});

test.each(["1", "8"])("with %s threads, a task sees other hosts as they were before it", async (threads) => {
  const set = (text) => `!set { vars: { n: "${text}" } }`;
  const tasks = [set("{{ inventory_hostname }}"), set("{{ hostvars.web1.n }}+"), echo("{{ hostvars.web2.n }}")];
  const { echoed } = await run(playOn("web", tasks), { args: ["--threads", threads] });
  expect(echoed).toEqual(["web1+", "web1+", "web1+"]);
});

describe("what another host saved", () => {
  const site =
    playOn("web", '!shell { cmd: "echo {{ address }}", save: r }') +
    playOn("lb", echo('{{ default hostvars.web2.r.out "none" }}'));

  test("is read in a later play", async () => expect((await run(site)).echoed).toEqual(["10.0.0.2"]));

  test("is unknown in a plan", async () => {
    expect((await run(site, { command: "plan" })).statuses.at(-1)).toBe("unknown");
  });

  test("is not taken to be absent because of a limit", async () => {
    const { results } = await run(site, { args: ["--limit-hosts", "lb1"] });
    expect(results[0].message).toMatch(/web2 is outside the limits, so the task at site\.yml:1:\d+ has not set its r/);
  });

  test("stays data in a command, though the reader has a variable of that name", async () => {
    const { results, made } = await run(
      playOn("web", `!shell { cmd: "echo 'a; touch bad'", save: r }, !set { vars: { v: "{{ r.out }}" } }`) +
        playOn("lb", '!shell { cmd: "echo {{#with hostvars.web1}}{{ v }}{{/with}}" }', "vars: { v: x },"),
    );
    expect(results.at(-1).errors[0].code).toBe("unsafe-command");
    expect(() => made.read("bad")).toThrow("ENOENT");
  });
});

test("a host that has failed stays in its groups", async () => {
  const fail = `!fail { msg: down, with: { condition: '(eq inventory_hostname "web1")' } }`;
  const { echoed } = await run(
    playOn("web", fail) + playOn("lb", echo("{{ groups.web.0 }} {{ hostvars.web1.address }}")),
  );
  expect(echoed).toEqual(["web1 10.0.0.1"]);
});

describe("another host's facts", () => {
  test("are gathered when they are read, and that host does not get them", async () => {
    const text = '{{#if hostvars.web2.jet_arch}}y{{/if}} {{ default hostvars.web1.facts.jet_os_type "none" }}';
    const site =
      playOn("lb", echo(text)) +
      playOn("canary, web", echo("{{ isdefined jet_arch }}")).replace(/name: canary,/, "name:");
    const { echoed } = await run(site);
    expect(echoed).toEqual([expect.stringMatching(/^y (Linux|MacOS)$/), "false", "false", "false"]);
  });

  test("are read by all hosts at once, and across batches", async () => {
    const text = '{{#each groups.web}}{{ isdefined (lookup (lookup ../hostvars this) "jet_arch") }}{{/each}}';
    const { echoed } = await run(playOn("web", echo(text), "batch_size: 2,"));
    expect(echoed).toEqual(Array(3).fill("truetruetrue"));
  });

  test("are an error if it cannot be reached, and its other variables need no connection", async () => {
    const files = { "inventory/host_vars/web2": "{ jet_ssh_hostname: '', address: there }" };
    expect(await onBalancer("{{#with hostvars.web2}}{{ address }}{{/with}}", { files })).toBe("there");
    for (const text of ["{{#if hostvars.web2.jet_arch}}y{{/if}}", "{{ default hostvars.web2.facts.jet_arch 1 }}"])
      expect(await onBalancer(text, { files })).toContain("The facts of web2 could not be gathered.");
  });

  test("cannot be gathered to find a host's address", async () => {
    const files = { "inventory/host_vars/lb1": "jet_ssh_hostname: !Var hostvars.lb1.jet_arch" };
    expect(await onBalancer("x", { files })).toContain("cannot be gathered for a jet_ssh_ variable");
  });
});

describe("another host's calls", () => {
  test("are made as that host, and only when they are read", async () => {
    const files = {
      "inventory/group_vars/web": `label: !Call [join, [!Var address, !Var inventory_hostname, !Call [lookup, size], !Var jet_os_type], /]
broken: !Call [fail, never]`,
      "hiera.yaml": "version: 5\nhierarchy:\n  - {name: Host, path: '%{host}.yaml'}\n",
      "data/web2.yaml": "size: large",
      "data/lb1.yaml": "size: small",
    };
    expect(await onBalancer("{{ hostvars.web2.label }}", { files })).toMatch(/^10\.0\.0\.2\/web2\/large\/\w+$/);
    expect(await onBalancer("{{ default hostvars.web2.broken 1 }}", { files })).toMatch(
      /broken of the host web2: .*never/,
    );
  });

  test("may not form a cycle", async () => {
    const files = { ...ofHost("web1", "a: !Var hostvars.web2.a"), ...ofHost("web2", "a: !Var hostvars.web1.a") };
    expect(await onBalancer("{{ hostvars.web1.a }}", { files })).toContain(
      "hostvars.web1.a -> hostvars.web2.a -> hostvars.web1.a",
    );
  });

  test("give secrets that stay secret", async () => {
    const tasks = `${echo("{{ hostvars.web1.key }}")}, !debug { vars: [hostvars] },
      !shell { cmd: "echo {{ hostvars.web1.key }} | tee out; false" }`;
    const files = ofHost("web1", `key: !Call [sensitive, ${SECRET}]`);
    const { stdout, stderr, made, results } = await run(playOn("lb", tasks), { files, args: ["--verbose"] });
    expect(made.read("out")).toBe(`${SECRET}\n`);
    expect(results[1].message).toContain('address: "10.0.0.2"');
    expect(stdout + stderr).not.toContain(SECRET);
  });

  test("give Deferreds that the reader never answers", async () => {
    const files = { ...ofHost("web1", "db: { user: u, token: !Deferred [read_file, token] }"), token: SECRET };
    const refusal = "db of the host web1 has a Deferred";
    expect(await onBalancer("{{ hostvars.web1.db.user }}", { files })).toBe("u");
    expect(await onBalancer("{{ default hostvars.web1.db.token 1 }}", { files })).toContain(refusal);
    for (const path of ["hostvars.web1.db.token", "hostvars.web1.db", "hostvars.web1"])
      expect(await onBalancer("{{ len v }}", { files, more: `vars: { v: !Var ${path} },` })).toContain(refusal);
    const keep = '!set { vars: { kept: "{{ db.token }}" }, with: { condition: (isdefined db) } }';
    const site = playOn("web", keep) + playOn("lb", '!shell { cmd: "echo {{ hostvars.web1.kept }} > out" }');
    const { made, stdout } = await run(site, { files });
    expect([made.read("out"), stdout.includes(SECRET)]).toEqual([`${SECRET}\n`, false]);
  });
});

test("a user's own variable wins, and a test of it does not find the built-in one", async () => {
  const text = '{{#if groups}}{{ groups }}{{else}}{{ groups.lb }}{{/if}} {{ default groups "none" }} {{ hostvars }}';
  const files = ofHost("web1", "groups: [wheel]");
  const { echoed } = await run(playOn("web", echo(text), "defaults: { hostvars: mine },"), {
    files,
    args: ["--threads", "1"],
  });
  expect(echoed.slice(0, 2)).toEqual(["[wheel, ] [wheel, ] mine", "[lb1, ] none mine"]);
});

test("!debug prints them only by name", async () => {
  const { results } = await run(playOn("lb", "!debug {}, !debug { vars: [group_names] }"));
  expect(results.map(({ message }) => message)).toEqual(["jet_ssh_hostname: localhost", "group_names:\n  - lb"]);
});

describe("default", () => {
  const more = `vars: { none: null, off: false, zero: 0, empty: "", default: d, m: { a: null }, answer: "no",
    hidden: !Call [sensitive, { a: 1 }] },`;

  test.each([
    ["{{ default port 80 }} {{ default none 80 }} {{ default a.b.c 80 }} {{ default m.a.b 80 }}", "80 80 80 80"],
    ["{{ default off 1 }} {{ default zero 1 }} <{{ default empty 1 }}> {{ default answer 1 }}", "false 0 <> no"],
    ["{{ default }} {{ default default 1 }} {{ default port default }}", "d d d"],
    ['{{ default a (default b "c") }} {{ default zero b }} {{ default zero (fail "no") }}', "c 0 0"],
    [
      '{{ default (lookup m "x") 1 }} {{ default (lookup (lookup m "a") "x") 2 }} {{ default (lookup q 0) 3 }}',
      "1 2 3",
    ],
    ["{{#each (default list [1, 2])}}{{ this }}{{/each}} {{#if (default flag true)}}y{{/if}}", "12 y"],
    ["{{ default hidden.b 1 }}", "Sensitive [value redacted]"],
  ])("%s", async (text, expected) => expect(await onBalancer(text, { more })).toBe(expected));

  test.each([
    ['{{ default (lookup "nothing") 1 }}', "no value was found"],
    ["{{ default (trim port) 1 }}", "port is not defined"],
    ["{{ default (lookup m key) 1 }}", "key is not defined"],
    ["{{ default port other }}", "other is not defined"],
    ["{{ default port }}", "default takes 2 arguments"],
  ])("%s is an error", async (text, expected) => expect(await onBalancer(text, { more })).toContain(expected));

  test("works in a condition, and fetches a Deferred", async () => {
    const tasks = `!echo { msg: a, with: { condition: default wanted true } }, !echo { msg: b, with: { condition: (gt (default n 1) 2) } },
      !shell { cmd: "echo {{ default token 1 }} > out" }`;
    const site = playOn("lb", tasks, "vars: { token: !Deferred [read_file, token] },");
    const { echoed, made } = await run(site, { files: { token: SECRET } });
    expect([echoed, made.read("out")]).toEqual([["a"], `${SECRET}\n`]);
    expect((await run(site, { command: "plan" })).statuses.at(-1)).toBe("unknown");
  });
});

describe("default inside a block", () => {
  const more =
    "vars: { timeout: 60, port: 1, sites: [{ port: 8, names: [a] }, { names: [b] }, null], ports: { web1: 2 } },";
  const eachHost = (text) => `{{#each groups.canary as |n|}}${text}{{/each}}`;

  test.each([
    [eachHost("{{ default timeout 5 }}"), "write @root.timeout"],
    [eachHost("{{ default (default other timeout) 5 }}"), "write @root.timeout"],
    [eachHost('{{ default (lookup (lookup hostvars n) "port") 80 }}'), "write @root.hostvars"],
    ["{{#each sites}}{{ default hostvars.web1.address 80 }}{{/each}}", "write @root.hostvars"],
    ["{{#with sites.0}}{{#each names}}{{ default port 80 }}{{/each}}{{/with}}", "write ../port"],
    [eachHost("{{ default @root.hostvars.[n].port 80 }}"), "write (lookup @root.hostvars n)"],
    [eachHost("{{ default @root.ports.[n] 80 }}"), "write (lookup @root.ports n)"],
    ["{{ default hostvars.web9.port 80 }}", "no host called web9"],
    ['{{ default (lookup (lookup hostvars "web9") "port") 80 }}', "no host called web9"],
  ])("refuses %s", async (text, hint) => {
    expect(await onBalancer(text, { more })).toContain(hint);
  });

  test.each([
    [eachHost("{{#with (lookup @root.hostvars n)}}{{ default port 80 }}{{/with}}"), "80"],
    ["{{#each sites}}{{ default port 80 }};{{/each}}", "8;80;80;"],
    [eachHost("{{ default @root.timeout 5 }} {{ default this.timeout 5 }} {{ default other 5 }}"), "60 5 5"],
    ["{{ isdefined hostvars.web9 }}", "false"],
  ])("allows %s", async (text, expected) => {
    expect(await onBalancer(text, { more })).toBe(expected);
  });
});

test.each(["vars: { port: 8000 },", "roles: [app],"])(
  "a variable that another play gives by %s is not defaulted",
  async (more) => {
    const files = {
      "roles/app/role.yml": { name: "app", defaults: { port: 8000 }, tasks: ["main.yml"] },
      "roles/app/tasks/main.yml": `- ${echo("x")}`,
    };
    const read = async (text) => {
      const { results } = await run(playOn("canary", echo("x"), more) + playOn("lb", echo(text)), { files });
      return results.at(-1).message;
    };
    for (const text of [
      "{{ default hostvars.[web3.example.com].port 80 }}",
      "{{#if hostvars.[web3.example.com].port}}{{/if}}",
    ])
      expect(await read(text)).toContain("web3.example.com has port only inside a play or a role");
    expect(await read("{{ default hostvars.web1.port 80 }}")).toBe("80");
  },
);
