import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { binFirst, failure, task, wrap } from "../../support/alternate-root.js";
import { TestClock } from "../../support/clock.js";
import { aptRoot } from "../../support/package-roots.js";
import { onHost, play, TRANSPORTS } from "../../support/playbooks.js";
import { sshdWithAccounts } from "./accounts.js";
import { childrenOf, connect, eventually, firstOnPath, isRunning, pidsIn, which } from "./fixtures.js";
import { HOUR, interruptionCases, LEFT, slow, startSlow, timeOutCases, waiterFor } from "./must-finish.cases.js";

describe("a program that must finish", () => {
  const sshd = sshdWithAccounts();
  const overSsh = async (context, access) => {
    const PATH = firstOnPath({ ssh: ['echo $$ >"$HOME/pid"', `exec ${which("ssh")} "$@"`] });
    return connect({ sshd: await sshd(context), ssh: { user: "alice" }, env: { PATH }, access });
  };
  const PLACES = {
    "over ssh": (context) => overSsh(context, {}),
    "under sudo": (context) => overSsh(context, { sudo: { user: "root" } }),
  };

  for (const [place, open] of Object.entries(PLACES)) interruptionCases(place, open);
  timeOutCases("under sudo", PLACES["under sudo"]);

  test.for(Object.keys(PLACES))("outlives a lost connection %s", async (place, context) => {
    const { files, failed, finishes } = await startSlow(await PLACES[place](context));
    process.kill(Number(files.read("../home/pid")), "SIGKILL");
    expect(await failed).toMatchObject({ code: "unreachable", message: expect.stringContaining(LEFT) });
    await finishes();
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
    const { leader, shell } = sessionOf(pid);
    const watchers = childrenOf(shell).filter((child) => child !== leader);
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
    const clock = new TestClock();
    const retried = apply(task("apt", { package: "demo", and: { timeout: HOUR, retry: 1, delay: 0 } }), { clock });
    const [first] = await pidsIn(made.path("pids"), 1);
    clock.expire(HOUR * 1000);
    await waiterFor(sessionOf(first).shell);
    clock.expire(HOUR * 1000);
    expect(await retried).toMatchObject(failure(`apt-get ${LEFT}`));
    await pidsIn(made.path("pids"), 1);

    const inShell = apply(task("shell", { cmd: "apt-get --yes install shop", and: { timeout: HOUR } }), { clock });
    const pids = await pidsIn(made.path("pids"), 2);
    clock.expire(HOUR * 1000);
    await inShell;
    await eventually(() => expect(pids.map(isRunning)).toEqual([true, false]));
    await installs();
  });
});

/** The leader of the session that `pid` is in, and the shell that started it. */
function sessionOf(pid) {
  const fields = (of) => readFileSync(`/proc/${of}/stat`, "utf8").split(") ")[1].split(" ").map(Number);
  const leader = fields(pid)[3];
  return { leader, shell: fields(leader)[1] };
}
