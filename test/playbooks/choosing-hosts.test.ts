import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { freePort } from "../support/loopback-sshd.mjs";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { sharedSshd, startSshd } from "../support/sshd.js";

const TOUCH = task("shell", { cmd: "touch ran" });
const WEB = "hosts: [web1]";
const printing = (groups) => `#!/bin/sh\necho '${JSON.stringify(groups)}'`;

/** Files that start with `#!` are made executable. */
function site(files = {}, more = "", tasks = TOUCH) {
  const made = project({ "site.yml": play(tasks, more), ...files });
  for (const [file, text] of Object.entries(files))
    if (String(text).startsWith("#!")) chmodSync(made.path(file), 0o755);
  return made;
}

describe("with no hosts named", () => {
  test.for([
    ["inventory/groups/web", WEB, "inventory"],
    ["inventories/prod/groups/web.yml", WEB, "inventories/prod"],
    ["staging/groups/web", '{"hosts": ["web1"]}', "staging"],
    ["groups/web", WEB, "."],
    ["hosts.ini", "[web]\nweb1", "hosts.ini"],
    ["inventory.py", "#!/bin/sh\ntouch ran", "inventory.py"],
    ["inventory/ec2", "#!/bin/sh\ntouch ran", "inventory/ec2"],
  ])("%s is a sign of other hosts", async ([file, text, path]) => {
    const made = site({ [file]: text });
    expect(await made.fail("apply site.yml")).toContain(`with -i ${path}, or this machine with -i localhost`);
    expect(made.has("ran")).toBe(false);
  });

  test("an inventory beside the playbook counts from any folder, for a plan too", async () => {
    const made = project({ "ops/playbooks/site.yml": play(TOUCH), "ops/inventory/groups/web": WEB });
    expect(await made.fail("plan ops/playbooks/site.yml")).toContain("-i ops/inventory,");
  });

  test.for([
    ["ssh_user: deploy", "", "has ssh_user"],
    ["ssh_port: 2222", "", "has ssh_port"],
    ["vars: {jet_ssh_hostname: web1}", "", "jet_ssh_hostname is for SSH"],
    ["", '--extra-vars {"jet_ssh_port":1}', "jet_ssh_port is for SSH"],
    ["", "-u deploy", "--user is for SSH"],
    ["", "--forward-agent", "--forward-agent is for SSH"],
    ["", "-i localhost --port 2222", "with no SSH"],
  ])("%j with %j is refused", async ([more, flags, cause]) => {
    const made = site({}, more);
    expect(await made.fail(`apply site.yml ${flags}`.trim())).toContain(cause);
    expect(made.has("ran")).toBe(false);
  });

  test.for(["-i", "--user", "--sudo", "--ssh-config"])("an empty %s is refused", async (flag) => {
    expect(await site().fail(["apply", "site.yml", flag, ""])).toContain("is empty");
  });

  test.for(["apply site.yml -i localhost", "jet local -p site.yml --port 1"])("%s is local", async (command) => {
    const made = site({ "inventory/groups/web": WEB }, "ssh_port: 1\nvars: {jet_ssh_hostname: 127.0.0.1}");
    await made.succeed(command);
    expect(made.has("ran")).toBe(true);
  });

  test("other programs, folders called groups and JET_SSH_USER are no sign", async () => {
    const made = site({ "deploy.sh": "#!/bin/sh", "src/groups/index.js": "export {};", hosts: "127.0.0.1 a" });
    await made.succeed("apply site.yml", { env: { JET_SSH_USER: "deploy" } });
    expect(made.has("ran")).toBe(true);
  });

  test("an entry of the manifest has to say which it means", async () => {
    const entry = (more) => ({ "kombustion.yaml": `Playbooks: {web: {Playbook: site.yml${more}}}` });
    const made = site({ "inventory/groups/web": WEB, ...entry("") });
    for (const command of ["validate", "plan", "apply"]) {
      const { code, stderr } = await made.run(command);
      expect([code, stderr]).toEqual([1, expect.stringContaining("write Inventory: localhost")]);
    }
    expect(made.has("ran")).toBe(false);
    await made.write(entry(", Inventory: localhost")).succeed("apply");
    expect(made.has("ran")).toBe(true);
  });

  test.for(["Hosts: {web: web1}", "Vars: {a: 1}"])("the path of an entry with %s is refused", async (given) => {
    const made = site({ "kombustion.yaml": `Playbooks: {web: {Playbook: site.yml, ${given}}}` });
    expect(await made.fail("apply ./site.yml")).toContain("write web in place of the path");
    expect(await made.fail("apply project/site.yml", { cwd: made.base })).toContain("in the folder project");
    expect(made.has("ran")).toBe(false);
    expect((await made.succeed("apply site.yml -i localhost")).stderr).toContain("does not apply");
  });
});

const WHERE = task("shell", { cmd: 'echo "${SERVER:-controller}"', save: "r" }) + task("echo", { msg: "{{ r.out }}" });

describe("localhost", () => {
  const sshd = sharedSshd({ env: { SERVER: "remote" } });
  const vm = (variables) => ({
    "i/groups/g": "hosts: [vm]",
    "i/host_vars/vm": { jet_ssh_hostname: "localhost", ...variables },
  });
  const named = (more) => ({ "i/groups/g": "hosts: [localhost]", ...more });

  test.for([
    ["a port of its own", "remote", ({ port }) => [vm({ jet_ssh_port: port })]],
    ["a user of its own", "remote", ({ user }) => [vm({ jet_ssh_user: user })]],
    [
      "a key of its own",
      "remote",
      ({ keyFile }) => [named({ "i/host_vars/localhost": { jet_ssh_private_key_file: keyFile } })],
    ],
    ["its group's port", "remote", ({ port }) => [named({ "i/group_vars/g": { jet_ssh_port: port } })]],
    ["the play's port", "remote", ({ port }) => [named(), `ssh_port: ${port}`]],
    ["--port", "remote", ({ port }) => [vm(), "", `--port ${port}`]],
    ["another address", "remote", () => [named({ "i/host_vars/localhost": { jet_ssh_hostname: "127.0.0.1" } })]],
    ["no settings", "controller", () => [vm()]],
    [
      "the user and address of all hosts",
      "controller",
      () => [named({ "i/group_vars/all": { jet_ssh_user: "a", jet_ssh_hostname: "127.0.0.1" } }), "ssh_user: b"],
    ],
  ])("with %s is the %s", async ([, expected, setUp], context) => {
    const server = await sshd(context);
    const [files, more, flags = ""] = setUp(server);
    const command = `apply site.yml -i i --ssh-config ${server.sshConfig} ${flags}`.trim();
    const { echoed, stderr } = await runEvents(site(files, more, WHERE), command);
    expect(echoed, stderr).toEqual([expected]);
  });

  test("with a port where nothing listens, it fails and says why SSH was tried", async (context) => {
    const made = site(vm({ jet_ssh_port: await freePort() }));
    const { stderr } = await made.run(`apply site.yml -i i --ssh-config ${(await sshd(context)).sshConfig}`);
    expect([stderr, made.has("ran")]).toEqual([expect.stringContaining("localhost is reached by SSH"), false]);
  });

  test.for([[{ web: { hosts: ["localhost"] } }], [{ web: { hostvars: { w: { jet_ssh_hostname: "localhost" } } } }]])(
    "from a program that prints %j is this machine",
    async ([groups]) => {
      const made = site({ list: printing(groups) });
      await made.succeed("apply site.yml -i list");
      expect(made.has("ran")).toBe(true);
    },
  );
});

describe("a setting that would be passed over", () => {
  test.for([
    [{ jet_ssh_port: null }, "jet_ssh_port (vars of host a, inventory/host_vars/a:3:3) is empty"],
    [{ jet_ssh_user: "" }, "is empty for a"],
    [{ jet_ssh_prot: 2222 }, "Did you mean jet_ssh_port?"],
    [{ jet_shh_port: 2222 }, "Did you mean jet_ssh_port?"],
    [{ jet_ssh_host: "b" }, "Did you mean jet_ssh_hostname?"],
    [{ ansible_port: 2222 }, "Write jet_ssh_port in its place"],
    [{ jet_ssh_hostname: null }, "is empty for a"],
  ])("%j is refused", async ([variables, cause], context) => {
    const made = site(localHosts({ web: ["a"] }, { a: variables }));
    const { sshConfig } = await startSshd(context);
    const { code, stderr } = await made.run(`apply site.yml -i inventory --ssh-config ${sshConfig}`);
    expect([code, stderr, made.has("ran")]).toEqual([1, expect.stringContaining(cause), false]);
  });

  test("in a role's vars it is refused", async () => {
    const files = {
      ...localHosts({ web: ["a"] }),
      "roles/r/role.yml": "name: r\ntasks: [t]",
      "roles/r/tasks/t": TOUCH,
    };
    const made = site(files, "roles: [{role: r, vars: {jet_ssh_port: 2222}}]");
    expect(await made.fail("apply site.yml -i inventory")).toContain("belongs to a role");
  });

  test.for(["delegate_to: !Var none", "sudo: !Var none", 'delegate_to: "{{ none }}"'])(
    "%s is refused",
    async (given) => {
      const made = site({}, "vars: {none: null}", `- !shell {cmd: touch ran, with: {${given}}}`);
      const { stderr } = await made.run("apply site.yml");
      expect([stderr, made.has("ran")]).toEqual([expect.stringContaining("comes to nothing"), false]);
    },
  );

  test("an address from !set is for the next play, and no later task of its own play acts at the old one", async (context) => {
    const { sshConfig, port } = await startSshd(context, { env: { SERVER: "remote" } });
    const move = task("set", { vars: { jet_ssh_port: port } });
    const made = site(localHosts({ web: ["a"] }), "", move + TOUCH);
    const command = `apply site.yml -i inventory --ssh-config ${sshConfig}`;
    expect((await made.run(command)).stderr).toContain("A task has changed jet_ssh_");
    expect(made.has("ran")).toBe(false);
    const { echoed, stderr } = await runEvents(
      made.write({ "site.yml": play(WHERE + move) + play(move + WHERE) }),
      command,
    );
    expect([echoed, stderr]).toEqual([["controller", "remote"], expect.stringContaining("an earlier task set")]);
  });
});

describe("an inventory", () => {
  const show = (files, paths = "i") => site({ "i/groups/web": WEB, ...files }).run(`jet show-inventory -i ${paths}`);

  test.for([
    [{ "i/groups/web.yml.bak": "hosts: [old]" }, "old copy"],
    [{ "i/groups/web copy.yml": "hosts: [old]" }, "old copy"],
    [{ "i/host_vars/web1.yaml": "a: 1" }, "Rename it to end in .yml"],
    [{ "i/group_vars/Web": "a: 1" }, "is spelt web"],
    [{ "i/group_vars/db": "a: 1", "i/groups/db.yaml": "hosts: [db1]" }, "is spelt db.yaml"],
    [{ "i/host_vars/web1": "a: 1", "i/host_vars/web1.yml": "b: 1" }, "has no effect"],
    [{ "i/hosts_vars/web1": "a: 1" }, "Rename it to host_vars"],
    [{ "i/groups/top": "subgroups: [Web]" }, "The group is called web"],
  ])("with %j is refused", async ([files, cause]) => {
    expect(await show(files)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  });

  test.for([
    [{ "i/host_vars/wbe1": "a: 1" }, /Did you mean web1\?/],
    [{ "i/groups/top": "subgroups: [wbe]" }, /Did you mean web\?/],
    [{ "i/host_vars/web2": "a: 1", "i/host_vars/web1.bak": "a: 1", "i/groups/db.old": "hosts: [db1]" }, /^$/],
  ])("with %j is read, and says %s", async ([files, said]) => {
    expect(await show(files)).toMatchObject({ code: 0, stderr: expect.stringMatching(said) });
  });

  test("may not lose a host's address to a later file", async () => {
    const list = printing({ web: { hostvars: { web1: { jet_ssh_hostname: "127.0.0.1" } } } });
    const { code, stderr } = await show({ "d/list": list, "d/host_vars/web1": "size: 1" }, "d/list");
    expect([code, stderr]).toEqual([1, expect.stringContaining("drops jet_ssh_hostname")]);
  });
});

describe("logins", () => {
  test("are not repeated for tasks that need no host", async (context) => {
    const server = await startSshd(context);
    const tasks =
      "- !echo {msg: a}\n- !set {vars: {a: 1}}\n- !assert {true: a}\n- !debug {vars: [a]}\n- !fail {and: {ignore_errors: true}}";
    const made = site({ "i/groups/web": "hosts: [a, b, c]" }, "", tasks);
    await made.succeed(`apply site.yml -i i --ssh-config ${server.sshConfig} --max-connections 1`);
    expect(server.log().match(/Accepted publickey/g)).toHaveLength(3);
  });

  test("that will be repeated are pointed out, with the flag that spares them", async () => {
    const hosts = Array.from({ length: 257 }, (_, at) => `h${at}`);
    const made = site({ "i/groups/web": { hosts } }, "", TOUCH + TOUCH);
    expect((await made.succeed("jet __simulate -p site.yml -i i")).stderr).toContain("--max-connections 257");
    expect((await made.succeed("jet __simulate -p site.yml -i i --batch-size 100")).stderr).toBe("");
  });
});
