import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { freePort } from "../support/loopback-sshd.mjs";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { sharedSshd, startSshd } from "../support/sshd.js";
import { site, TOUCH } from "./choosing-hosts.fixtures.js";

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
});

describe("a setting that would be passed over", () => {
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

describe("logins", () => {
  test("are not repeated for tasks that need no host", async (context) => {
    const server = await startSshd(context);
    const tasks =
      "- !echo {msg: a}\n- !set {vars: {a: 1}}\n- !assert {true: a}\n- !debug {vars: [a]}\n- !fail {and: {ignore_errors: true}}";
    const made = site({ "i/groups/web": "hosts: [a, b, c]" }, "", tasks);
    await made.succeed(`apply site.yml -i i --ssh-config ${server.sshConfig} --max-connections 1`);
    expect(server.log().match(/Accepted publickey/g)).toHaveLength(3);
  });
});
