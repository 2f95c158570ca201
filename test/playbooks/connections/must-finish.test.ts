import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { binFirst, failure, task, wrap } from "../../support/alternate-root.js";
import { aptRoot } from "../../support/package-roots.js";
import { onHost, play, TRANSPORTS } from "../../support/playbooks.js";
import { sshdWithAccounts } from "./accounts.js";
import { connect, eventually, failureOf, firstOnPath, isRunning, pidsIn, programs, which } from "./fixtures.js";

/** Runs until there is a file `go`, and prints before it ends. Removing its folder ends it too. */
const slow = (folder) => `cd ${folder}; echo $$ >>pids
until [ -e go ]; do [ -e pids ] || exit; sleep 0.05; done; echo out && echo err >&2 && touch finished`;

const LEFT = "was left running on the host";

describe("a program that must finish", () => {
  const sshd = sshdWithAccounts();
  const TOOLS = ["sh", "stat", "uname", "head", "rm", "sleep", "touch", "grep"];
  const overSsh = async (context, access) => {
    const PATH = firstOnPath({ ssh: ['echo $$ >"$HOME/pid"', `exec ${which("ssh")} "$@"`] });
    return connect({ sshd: await sshd(context), ssh: { user: "alice" }, env: { PATH }, access });
  };
  const PLACES = {
    locally: () => connect(),
    "without setsid": () =>
      connect({ env: { PATH: programs(Object.fromEntries(TOOLS.map((name) => [name, which(name)]))) } }),
    "over ssh": (context) => overSsh(context, {}),
    "under sudo": (context) => overSsh(context, { sudo: { user: "root" } }),
  };

  async function start(place, context, access) {
    const connected = await PLACES[place](context);
    const { hostWith, files } = connected;
    chmodSync(files.directory, 0o777);
    await hostWith().stat("/");
    const failed = failureOf(hostWith(access).run(["sh", "-c", slow(files.directory)], { mustFinish: true }));
    await pidsIn(files.path("pids"), 1);
    const finishes = () => eventually(() => expect(files.write({ go: "" }).has("finished")).toBe(true));
    return { ...connected, failed, finishes };
  }

  test.for(Object.keys(PLACES))("outlives an interruption %s", async (place, context) => {
    const { connections, failed, finishes } = await start(place, context);
    await connections.abort();
    expect(await failed).toMatchObject({ code: "interrupted", message: expect.stringContaining(`sh ${LEFT}`) });
    await finishes();
  });

  test.for(["over ssh", "under sudo"])("outlives a lost connection %s", async (place, context) => {
    const { files, failed, finishes } = await start(place, context);
    process.kill(Number(files.read("../home/pid")), "SIGKILL");
    expect(await failed).toMatchObject({ code: "unreachable", message: expect.stringContaining(LEFT) });
    await finishes();
  });

  test.for(["locally", "under sudo"])("outlives a time-out %s, and the next program waits", async (place, context) => {
    const { host, hostWith, files, failed } = await start(place, context, { timeoutSeconds: 1 });
    const timedOut = { code: "task-timeout", message: expect.stringContaining(LEFT) };
    expect(await failed).toMatchObject(timedOut);
    expect(await failureOf(hostWith({ timeoutSeconds: 2 }).run(["touch", files.path("second")]))).toMatchObject(
      timedOut,
    );
    expect((await host.shell("echo free")).out).toBe("free\n");
    const next = host.run(["ls", files.directory]);
    files.write({ go: "" });
    expect((await next).out).toBe("finished\ngo\npids\n");
  });
});

describe.for(TRANSPORTS)("apt (%s)", (transport) => {
  async function slowApt(context) {
    const host = await onHost(context, transport, { env: binFirst });
    const { made } = host;
    aptRoot(context, made);
    wrap(made, { "apt-get": `${slow(made.directory)}\nAPT_CONFIG=apt.conf "$real" "$@" && touch installed` });
    const installs = () => eventually(() => expect(made.write({ go: "" }).has("installed")).toBe(true));
    return { ...host, installs };
  }

  async function stopped(context, signal, tasks) {
    const { made, flags, installs } = await slowApt(context);
    made.write({ "site.yml": play(tasks) });
    const running = made.spawn(["apply", "site.yml", ...flags], { env: binFirst(made) });
    const [pid] = await pidsIn(made.path("pids"), 1);
    // The shell that waits for the command has a watcher as its other child, until that has acted.
    const watchers = watchersAbove(pid);
    running.child.kill(signal);
    const { stdout, stderr } = await running;
    await eventually(() => expect(watchers.filter(isRunning)).toEqual([]));
    await installs();
    return stdout + stderr;
  }

  test("finishes after Ctrl-C, which says so", async (context) => {
    expect(await stopped(context, "SIGINT", task("apt", { package: "demo" }))).toContain(`apt-get ${LEFT}`);
  });

  test.for([
    ["apt", { package: "demo" }],
    ["shell", { cmd: "apt-get --yes install demo" }],
  ])("finishes in !%s after the controller is killed", async ([tag, keys], context) => {
    await stopped(context, "SIGKILL", task(tag, keys));
  });

  test("is not started again by a retry, and a time-out still stops it in !shell", async (context) => {
    const { made, apply, installs } = await slowApt(context);
    const and = { timeout: 2, retry: 1, delay: 0 };
    expect(await apply(task("apt", { package: "demo", and }))).toMatchObject(failure(`apt-get ${LEFT}`));
    await pidsIn(made.path("pids"), 1);
    await apply(task("shell", { cmd: "apt-get --yes install shop", and: { timeout: 1 } }));
    const pids = await pidsIn(made.path("pids"), 2);
    await eventually(() => expect(pids.map(isRunning)).toEqual([true, false]));
    await installs();
  });
});

/** The other children of the shell that started the session which `pid` is in. */
function watchersAbove(pid) {
  const fields = (of) => readFileSync(`/proc/${of}/stat`, "utf8").split(") ")[1].split(" ");
  const leader = fields(pid)[3];
  const { stdout } = spawnSync("pgrep", ["-P", fields(leader)[1]], { encoding: "utf8" });
  return stdout.split("\n").filter((child) => child !== "" && child !== leader);
}
