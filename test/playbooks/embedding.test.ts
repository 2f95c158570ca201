import { chmodSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Report } from "../../src/diagnostics/report.js";
import { Connections } from "../../src/playbooks/connections/connections.js";
import { Inventory } from "../../src/playbooks/inventory/inventory.js";
import { readInventory } from "../../src/playbooks/inventory/read.js";
import { PlaybookRunner } from "../../src/playbooks/runner.js";
import { task } from "../support/alternate-root.js";
import { TestClock } from "../support/clock.js";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { connect, eventually, failureOf, firstOnPath, isRunning, pidsIn } from "./connections/fixtures.js";

const CHANGE = task("file", { path: "app.conf", and: { notify: "restart" } });
const HANDLER = `handlers:\n${task("shell", { cmd: "echo ran >> restarts", with: { subscribe: "restart" } })}`;
const GATE = task("shell", { cmd: "test -e fixed" });
/** Only the first run to get here waits. It writes its shell's pid, and its command's. */
const WAIT_ONCE = task("shell", {
  cmd: "[ -e pids ] || { echo $PPID >pids; echo $$ >>pids; until [ -e go ] || [ ! -e pids ]; do sleep 0.05; done; }",
});
/** A program that never ends, and writes its own pid and its child's. */
const HANG = ["sleep 60 &", "echo $$ >pids; echo $! >>pids", "wait"];

const site = (tasks, files) => project({ "site.yml": play(tasks, HANDLER), ...files });
const restarts = (made) => (made.has("restarts") ? made.read("restarts").trim().split("\n").length : 0);

function workspaceOf({ directory, home }, variables) {
  return { directory, variables: { PATH: process.env.PATH, HOME: home, ...variables }, clock: new TestClock() };
}

/** Applies site.yml in the test's own process. */
async function apply(made, { workspace = workspaceOf(made), signal, onEvent = () => {} } = {}) {
  const job = {
    playbooks: ["site.yml"],
    inventory: Inventory.local(),
    paths: { roles: [], modules: ["modules"] },
    extraVariables: [],
    functionContext: { workspace, facts: new Map(), plugins: async () => [] },
  };
  const runner = await PlaybookRunner.load(job, { isPlanning: false, threads: 1 }, new Report());
  const { directory, variables: env, clock } = workspace;
  return runner.run(new Connections({ directory, env, clock }), signal ?? new AbortController().signal, onEvent);
}

async function applyInAnotherProcess(made) {
  const { code, stderr } = await made.spawn("apply site.yml");
  expect(code, stderr).toBe(0);
}

test("commands and external modules get their own workspace's directory and variables, and no others", async () => {
  const report = 'echo "$(pwd -P) $WHO ${VITEST-unset}" >>seen';
  const tasks = task("shell", { cmd: report }) + task("external", { use: "report" });
  await Promise.all(
    ["a", "b"].map(async (WHO) => {
      const made = site(tasks, { "modules/report": `#!/bin/sh\n${report}\necho {}` });
      await apply(made, { workspace: workspaceOf(made, { WHO }) });
      expect(made.read("seen")).toBe(`${made.directory} ${WHO} unset\n`.repeat(2));
    }),
  );
});

describe("a pending handler", () => {
  test("of a run that is still going is left to that run", async () => {
    const made = site(CHANGE + WAIT_ONCE);
    const first = apply(made);
    await pidsIn(made.path("pids"), 2);
    expect([(await apply(made)).failed, restarts(made)]).toEqual([[], 0]);
    await applyInAnotherProcess(made);
    expect(restarts(made)).toBe(0);
    made.write({ go: "" });
    await first;
    await apply(made);
    expect(restarts(made)).toBe(1);
  });

  test.for([
    ["this process", (made) => apply(made)],
    ["another process", applyInAnotherProcess],
  ])("of a run that failed is run once by the next run in %s", async ([, applyAgain]) => {
    const made = site(CHANGE + GATE);
    expect((await apply(made)).pending).toMatchObject([{ notify: "restart" }]);
    made.write({ fixed: "" });
    for (const _ of [1, 2]) await applyAgain(made);
    expect(restarts(made)).toBe(1);
  });

  test("of a run that threw is run by the next run", async () => {
    const made = site(CHANGE);
    const onEvent = ({ event }) => {
      if (event === "result") throw new Error("the listener broke");
    };
    await expect(apply(made, { onEvent })).rejects.toThrow("the listener broke");
    await applyInAnotherProcess(made);
    expect(restarts(made)).toBe(1);
  });
});

test("an abort leaves no process, and leaves the handler to the next run", async () => {
  const made = site(CHANGE + WAIT_ONCE);
  const controller = new AbortController();
  const workspace = workspaceOf(made);
  const running = apply(made, { workspace, signal: controller.signal });
  const pids = await pidsIn(made.path("pids"), 2);
  controller.abort();
  expect((await running).stopped).toBe("The run was interrupted.");
  expect([pids.filter(isRunning), workspace.clock.deadlines]).toEqual([[], []]);
  await apply(made);
  expect(restarts(made)).toBe(1);
});

describe("the clock", () => {
  test("gives the pauses between attempts", async () => {
    const made = site(task("shell", { cmd: "false", and: { retry: 2, delay: 3600 } }));
    const workspace = workspaceOf(made);
    expect((await apply(made, { workspace })).failed).toEqual(["localhost"]);
    expect(workspace.clock.pauses).toEqual([3_600_000, 3_600_000]);
  });

  test("ends a task at its time limit", async () => {
    const { hostWith, files, clock } = connect();
    const failed = failureOf(hostWith({ timeoutSeconds: 3600 }).shell(HANG.join("\n")));
    const pids = await pidsIn(files.path("pids"), 2);
    clock.expire(3_600_000);
    expect([(await failed).message, pids.filter(isRunning)]).toEqual(["timed out after 3600 seconds", []]);
  });

  test("ends the wait for a silent sudo", async () => {
    const PATH = firstOnPath({ sudo: ["echo $$ >pids", "read -r line"] });
    const { hostWith, files, clock } = connect({ env: { PATH } });
    const failed = failureOf(hostWith({ sudo: { user: "root" } }).stat("/"));
    await pidsIn(files.path("pids"), 1);
    clock.expire(60_000);
    expect((await failed).message).toContain("no answer in 60 seconds");
  });
});

describe("with a stand-in for ssh", () => {
  /** `lines` are the script's answer to anything but `ssh -G`. A password makes the askpass program needed. */
  function withSsh(lines, configure = "exit") {
    const PATH = firstOnPath({ ssh: [`case " $* " in *" -G "*) ${configure} ;; esac`, ...lines] });
    const connected = connect({ sshd: {}, loginPassword: "password", env: { PATH, TMPDIR: "tmp" } });
    mkdirSync(connected.files.path("tmp"));
    return { ...connected, temporary: () => readdirSync(connected.files.path("tmp")) };
  }

  test("an abort during a login leaves no process and no temporary folder", async () => {
    const { host, files, connections, clock, temporary } = withSsh(HANG);
    const failed = failureOf(host.stat("/"));
    const pids = await pidsIn(files.path("pids"), 2);
    expect(temporary()).toHaveLength(1);
    await connections.abort();
    expect([(await failed).code, temporary(), clock.deadlines]).toEqual(["interrupted", [], []]);
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
  });

  test("an abort while ssh reads its configuration leaves no process", async () => {
    const { host, files, connections } = withSsh([], HANG.join("\n"));
    const failed = failureOf(host.stat("/"));
    const pids = await pidsIn(files.path("pids"), 2);
    await connections.abort();
    expect((await failed).code).toBe("interrupted");
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
  });

  test("a login that never answers ends by the clock", async () => {
    const { host, files, clock } = withSsh(HANG);
    const failed = failureOf(host.stat("/"));
    await pidsIn(files.path("pids"), 2);
    clock.expire(75_000);
    expect((await failed).message).toContain("no shell answered in 75 seconds");
  });

  test("a busy server is tried three times, with pauses from the clock", async () => {
    const { host, clock } = withSsh(["echo 'Exceeded MaxStartups' >&2", "exit 255"]);
    expect([(await failureOf(host.stat("/"))).code, clock.pauses.length]).toEqual(["unreachable", 2]);
  });
});

describe("an inventory program", () => {
  function start(lines) {
    const made = project({ list: `#!/bin/sh\n${lines.join("\n")}` });
    chmodSync(made.path("list"), 0o755);
    // On Linux, its children must be found without `ps`.
    const PATH = firstOnPath(process.platform === "linux" ? { ps: ["exit 127"] } : {});
    const workspace = workspaceOf(made, { WHO: "web1", PATH });
    const controller = new AbortController();
    const reading = readInventory(["list"], workspace, new Report(), { signal: controller.signal });
    return { made, reading, controller, clock: workspace.clock };
  }

  test("runs in the workspace's directory, with only its variables", async () => {
    const { made, reading } = start(["touch ran", 'echo "{web: {hosts: [$WHO, ${VITEST-unset}]}}"']);
    expect([(await reading).hostsOf(["web"]), existsSync(made.path("ran"))]).toEqual([["unset", "web1"], true]);
  });

  test.for([
    ["its time limit", ({ clock }) => clock.expire(300_000), "passed the limit of 300 s"],
    ["an abort", ({ controller }) => controller.abort(), "was interrupted"],
  ])("is killed with its children at %s", async ([, stop, cause]) => {
    const started = start(HANG);
    const failed = failureOf(started.reading);
    const pids = await pidsIn(started.made.path("pids"), 2);
    stop(started);
    expect((await failed).message).toContain(cause);
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
  });
});
