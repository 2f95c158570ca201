import { expect, test, vi } from "vitest";
import { echo, failure, task } from "../support/alternate-root.js";
import { onHost, TRANSPORTS } from "../support/playbooks.js";
import { onServers } from "./servers.fixtures.js";

const reboot = (keys = {}) => task("reboot", keys);

test.for(TRANSPORTS)("this machine is refused, in a plan too (%s)", async (transport, context) => {
  const { made, run } = await onHost(context, transport);
  const harmless = { reboot_command: "touch {{ here }}/ran", reboot_timeout: 1 };
  for (const [command, keys] of [
    ["plan", {}],
    ["apply", {}],
    ["apply", { with: { delegate_to: "localhost" } }],
  ]) {
    const { results } = await run(command, reboot({ ...harmless, ...keys }), {
      args: ["--allow-localhost-delegation"],
    });
    expect(results).toMatchObject([failure("is the machine that runs this playbook")]);
  }
  expect(made.has("ran")).toBe(false);
});

test("hosts reboot, and later tasks have sudo and new facts", async (context) => {
  const { servers, run } = await onServers(context, ["web1", "web2"]);
  const tasks = [
    "- !facts\n",
    task("shell", { cmd: "echo UPGRADED=yes >>/etc/os-release; touch /run/old" }),
    reboot({ msg: "-h it's time", pre_reboot_delay: 0.1, test_command: "test -e /run/tried || ! touch /run/tried" }),
    task("shell", { cmd: "id -un; test ! -e /run/old && test -e /run/tried", save: "r" }),
    echo("{{ r.out }} {{ jet_os_release_upgraded }}"),
  ].join("");
  const planned = await run("plan", tasks);
  expect(planned.results[4]).toMatchObject({ status: "executed", diff: expect.stringContaining("shutdown -r now") });
  expect(servers.boots("web1")).toBe(1);
  const { echoed, stdout } = await run("apply", tasks);
  expect(echoed, stdout).toEqual(["root yes", "root yes"]);
  expect([servers.boots("web1"), servers.boots("web2")]).toEqual([2, 2]);
});

test("a command that fails is reported at once, and one that does nothing when the time is up", async (context) => {
  const { servers, run } = await onServers(context);
  expect((await run("apply", reboot(), { sudo: false })).results).toMatchObject([
    failure("reboot command exited with 1"),
  ]);
  const { results } = await run("apply", reboot({ reboot_command: "true", reboot_timeout: 1 }));
  expect([results, servers.boots("web1")]).toMatchObject([[failure("has not rebooted after 1 second")], 1]);
});

test("a host that stays away is unreachable", async (context) => {
  const { run } = await onServers(context);
  const { results } = await run("apply", reboot({ reboot_command: "systemctl poweroff", reboot_timeout: 5 }));
  expect(results).toMatchObject([
    { ...failure("has not come back after 5 seconds"), errors: [{ code: "unreachable" }] },
  ]);
});

test("a command that takes the connection with it counts, and a retry does not reboot again", async (context) => {
  const { servers, run } = await onServers(context);
  const hangsOnce = "test -e /run/tried || { touch /run/tried; sleep 99; }";
  const keys = { reboot_command: "reboot; sleep 99", test_command: hangsOnce, and: { retry: 1, timeout: 8 } };
  const { results } = await run("apply", reboot(keys));
  expect([results, servers.boots("web1")]).toMatchObject([
    [{ message: expect.stringContaining("already rebooted") }],
    2,
  ]);
});

test("a pending handler is not lost, and does not reboot twice", async (context) => {
  const { made, servers, run, commandLine } = await onServers(context);
  const change = (name) => task("file", { path: `/etc/${name}`, and: { notify: "boot" } });
  const handler = (keys) => ({ more: `handlers:\n  ${reboot({ ...keys, with: { subscribe: "boot" } })}` });
  async function killedAfterBoot(tasks, count) {
    const running = made.spawn(commandLine("apply", tasks, handler({ test_command: "false" })));
    await vi.waitFor(() => expect(servers.boots("web1")).toBe(count), { timeout: 30_000 });
    running.child.kill("SIGKILL");
    await running;
    await vi.waitFor(() => servers.sh("web1", "systemctl is-active ssh"), { timeout: 30_000 });
  }

  expect((await run("apply", change("a"), handler({ reboot_command: "false" }))).code).toBe(1);
  await killedAfterBoot(change("a"), 2);
  expect((await run("plan", change("a"), handler())).results[1].diff).toContain("has rebooted since");
  const resumed = await run("apply", change("a"), handler());
  expect([resumed.statuses, servers.boots("web1")]).toEqual([["matched", "executed"], 2]);
  expect((await run("apply", change("a"), handler())).statuses).toEqual(["matched"]);

  await killedAfterBoot(change("b"), 3);
  expect([(await run("apply", change("c"), handler())).code, servers.boots("web1")]).toEqual([0, 4]);
});

test("Ctrl-C ends the wait, also while a login hangs", async (context) => {
  const { made, servers, commandLine } = await onServers(context);
  const freezes = "kill -STOP $(systemctl show -p MainPID --value ssh); kill $(pgrep -u admin sshd)";
  const tasks = reboot({ reboot_command: freezes, reboot_timeout: 500 });
  const running = made.spawn([...commandLine("apply", tasks), "--json"]);
  const logIn = () => made.exec("ssh", ["-F", servers.sshConfig, "-o", "ConnectTimeout=2", "root@web1", "true"]);
  await vi.waitFor(async () => expect((await logIn()).stderr).toContain("timed out"), { timeout: 30_000 });
  running.child.kill("SIGINT");
  expect((await running).stdout).toContain("reboot: interrupted");
});
