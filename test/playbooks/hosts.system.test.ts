import { describe, expect, test } from "vitest";
import { echo, task } from "../support/alternate-root.js";
import { freePort } from "../support/loopback-sshd.mjs";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { startSshd } from "../support/sshd.js";
import { PASSWORD, sshdWithAccounts } from "./connections/accounts.js";
import { apply } from "./hosts.fixtures.js";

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
