import { describe, expect, test } from "vitest";
import { echo, task } from "../support/alternate-root.js";
import { freePort } from "../support/loopback-sshd.mjs";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { startSshd } from "../support/sshd.js";
import { PASSWORD, sshdWithAccounts } from "./connections/accounts.js";

const failOn = (...hosts) => task("fail", { with: { condition: `(member (split '${hosts}' ',') facts.host)` } });
const fleet = (playbook) =>
  project({
    ...localHosts({ web: ["c", "a"], db: ["b", "d"], front: { subgroups: ["web"], hosts: [] } }),
    "site.yml": playbook,
  });
const apply = (made, flags = "") => runEvents(made, `apply site.yml -i inventory ${flags}`.trim());

describe("batches", () => {
  test("take sorted hosts through the whole play in lockstep, and the play's size wins", async () => {
    const made = fleet(
      play(echo("1{{facts.host}}") + echo("2{{facts.host}}"), `batch_size: 3\nhandlers:\n${echo("h{{facts.host}}")}`),
    );
    expect((await apply(made, "--batch-size 1 --threads 1")).echoed.join(" ")).toBe(
      "1a 1b 1c 2a 2b 2c ha hb hc 1d 2d hd",
    );
  });

  test("one that fails whole stops the run, even on its last task", async () => {
    const { echoed, recap, code } = await apply(
      fleet(play(echo("{{facts.host}}") + failOn("a", "b"))),
      "--batch-size 2",
    );
    expect([code, echoed.sort(), recap.failed]).toEqual([1, ["a", "b"], ["a", "b"]]);
    expect(recap.stopped).toContain("batch 1");
  });
});

test("a failed host is dropped for good, the rest go on, and its pending handler can be run later", async () => {
  const handlers = `handlers:\n${echo("restart {{facts.host}}", { with: { subscribe: "restart app" } })}`;
  const change = task("file", { path: "{{facts.host}}.conf", and: { notify: "restart app" } });
  const made = fleet(
    play(change + task("shell", { cmd: "test {{facts.host}} != b -o -e fixed" }), handlers) +
      play(echo("later {{facts.host}}")),
  );
  const { stdout, stderr, code } = await made.run("apply site.yml -i inventory");
  expect([code, stdout.match(/later \w/g).sort()]).toEqual([1, ["later a", "later c", "later d"]]);
  expect(stderr).toContain("error: b: shell: the command exited with 1.");
  expect(stdout).toContain("--notify 'restart app' --limit-hosts b\n");
  made.write({ fixed: "" });
  const resumed = await runEvents(made, [
    "apply",
    "site.yml",
    "-i",
    "inventory",
    "--notify",
    "restart app",
    "--limit-hosts",
    "b",
  ]);
  expect([resumed.code, resumed.echoed]).toEqual([0, ["restart b", "later b"]]);
});

test("both limits must hold, a group has its descendants, and an unknown name is fatal", async () => {
  const made = fleet(play(echo("{{facts.host}}")));
  expect((await apply(made, "--limit-groups front --limit-hosts a:b")).echoed).toEqual(["a"]);
  expect(await made.fail("apply site.yml -i inventory --limit-groups wbe")).toContain("Did you mean web?");
  expect(await made.fail("apply site.yml -i inventory --limit-groups db --limit-hosts a")).toContain("leave no hosts");
  expect(await made.fail(["apply", "site.yml", "-i", "inventory", "--limit-hosts", ""])).toContain("It is empty");
});

describe("over SSH", () => {
  const where = (more) =>
    task("shell", { cmd: 'echo "$SERVER"', save: "r", ...more }) + echo("{{ facts.host }} {{ r.out }}");

  test("an unreachable host fails in ssh's words, despite ignore_errors, and the others finish", async (context) => {
    const { sshConfig } = await startSshd(context);
    const made = project({
      "inventory/groups/web": "hosts: [up, down]",
      "inventory/host_vars/down": { jet_ssh_port: await freePort() },
      "site.yml": play(echo("one", { and: { ignore_errors: true } }) + echo("two")),
    });
    const { echoed, recap, stderr } = await apply(made, `--ssh-config ${sshConfig}`);
    expect([echoed, recap.failed]).toEqual([["one", "two"], ["down"]]);
    expect(stderr).toContain("Connection refused");
  });

  test("a host's port beats the play's, which beats the flag's and does not outlast the play", async (context) => {
    const [first, second] = await Promise.all(
      ["first", "second"].map((SERVER) => startSshd(context, { env: { SERVER } })),
    );
    const made = project({
      ssh_config: `Host *\n  HostName 127.0.0.1\n  UserKnownHostsFile known\n  StrictHostKeyChecking accept-new\n  IdentityFile ${first.keyFile}\n  IdentityFile ${second.keyFile}\n`,
      "inventory/groups/web": "hosts: [plain, pinned]",
      "inventory/host_vars/pinned": { jet_ssh_port: first.port },
      "site.yml": play(where(), `ssh_port: ${second.port}`) + play(where()),
    });
    const { echoed, stderr } = await apply(made, `--ssh-config ssh_config --port ${first.port} --threads 1`);
    expect(echoed, stderr).toEqual(["pinned first", "plain second", "pinned first", "plain first"]);
  });

  test("a delegated task acts on the other host with its own variables, and on this machine only if allowed", async (context) => {
    const { sshConfig } = await startSshd(context, { env: { SERVER: "remote" } });
    const delegated = (host) =>
      where({ with: { delegate_to: host }, cmd: 'echo "$SERVER" {{ own }} {{ delegate_host }}' });
    const made = project({
      ...localHosts({ near: ["app"] }, { app: { own: "mine", balancer: "lb" } }),
      "inventory/groups/far": "hosts: [lb]",
      "site.yml": play(delegated("{{ balancer }}") + delegated("localhost")),
    });
    const flags = `--ssh-config ${sshConfig} --limit-hosts app`;
    expect(await made.fail(`apply site.yml -i inventory ${flags}`)).toContain("--allow-localhost-delegation");
    expect((await apply(made, `${flags} --allow-localhost-delegation`)).echoed).toEqual([
      "app remote mine app",
      "app  mine app",
    ]);
  });

  test("no connection outlives its batch, and the cap is kept", async (context) => {
    const server = await startSshd(context);
    const made = project({ "inventory/groups/web": "hosts: [a, b, c]", "site.yml": play(echo("x") + echo("y")) });
    for (const flag of ["--batch-size 1", "--max-connections 1"]) {
      const ssh = `#!/bin/sh\ncase " $* " in *" -G "*) ;; *) mkdir open || touch overlap; trap 'rmdir open' EXIT ;; esac\nPATH=\${PATH#*:} ssh "$@"`;
      await made.write({ "bin/ssh": ssh }).exec("chmod", ["+x", "bin/ssh"]);
      const env = { PATH: `${made.path("bin")}:${process.env.PATH}` };
      const { echoed } = await runEvents(made, `apply site.yml -i inventory --ssh-config ${server.sshConfig} ${flag}`, {
        env,
      });
      expect([echoed.length, made.has("overlap")]).toEqual([6, false]);
    }
  });

  test("Ctrl-C stops the command on the host, and the recap lists what is pending", async (context) => {
    const { sshConfig, home } = await startSshd(context);
    const tasks =
      task("file", { path: "changed", and: { notify: "h" } }) +
      task("shell", { name: "waiting", cmd: "sleep 60; touch late" });
    const made = project({
      "inventory/groups/web": "hosts: [a]",
      "site.yml": play(tasks, "handlers: [!fail {with: {subscribe: h}}]"),
    });
    const running = made.spawn(`apply site.yml -i inventory --ssh-config ${sshConfig}`);
    await running.printed(/waiting/);
    running.child.kill("SIGINT");
    const { code, stdout } = await running;
    expect([code, (await made.exec("ls", [home])).stdout]).toEqual([1, "changed\n"]);
    expect(stdout).toMatch(/The run was interrupted.*--notify h --limit-hosts a/s);
  });
});

describe("sudo", () => {
  const sshd = sshdWithAccounts();
  const who = (more) => task("shell", { cmd: "true | id -un", save: "r", ...more }) + echo("{{ r.out }}");
  const remote = async (context, playbook) => {
    const made = project({ "inventory/groups/web": "hosts: [a]", "site.yml": playbook });
    return { made, command: `apply site.yml -i inventory --ssh-config ${(await sshd(context)).sshConfig}` };
  };

  test("a task's user beats the play's, which beats the flag's, for a whole pipeline", async (context) => {
    const custom = "sudo: bob\nsudo_template: /usr/bin/sudo -u '{{jet_sudo_user}}' {{jet_command}}";
    const { made, command } = await remote(
      context,
      play(who() + who({ with: { sudo: "alice" } }), custom) + play(who()),
    );
    expect((await runEvents(made, `${command} --user alice --sudo root`)).echoed).toEqual(["bob", "alice", "root"]);
  });

  test("its password comes from the environment, stdin or the terminal, and is never shown", async (context) => {
    const { made, command } = await remote(context, play(who(), "sudo: root\nssh_user: bob"));
    expect((await runEvents(made, command)).stderr).toContain("--ask-sudo-password");
    expect((await runEvents(made, command, { env: { KOMBUSTION_SUDO_PASSWORD: PASSWORD } })).echoed).toEqual(["root"]);
    const piped = made.spawn(`${command} --ask-sudo-password`, { stdin: "pipe" });
    piped.child.stdin.write(`${PASSWORD}\n`);
    expect((await piped).stdout).toMatch(/a +root/);
    const typed = await made.converse(command, [[/sudo password:/, `${PASSWORD}\r`]]);
    expect(typed.stdout).toMatch(/a +root/);
    expect(typed.stdout).not.toContain("$(w)");
  });
});
