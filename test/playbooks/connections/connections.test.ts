import { rmSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { LoginLimiter } from "../../../src/playbooks/connections/login-limiter.js";
import { TestClock } from "../../support/clock.js";
import { connect, content, eventually, failureOf, isRunning, pidsIn, programs } from "./fixtures.js";

const shellPid = async (host) => Number((await host.shell("echo $PPID")).out);

test("each name has a shell of its own, until all are closed, and a new one afterwards", async () => {
  const { use, connections } = connect();
  const pids = [await use(shellPid, {}, "a"), await use(shellPid, {}, "b")];
  expect([await use(shellPid, {}, "a"), new Set(pids).size]).toEqual([pids[0], 2]);
  await connections.close();
  expect(pids.filter(isRunning)).toEqual([]);
  expect(pids).not.toContain(await use(shellPid, {}, "a"));
});

test("uses of one target take turns, and so do the calls within one", async () => {
  const { use, files } = connect();
  const twice = (name) => use((host) => Promise.all([1, 2].map((n) => host.shell(`printf ${name}${n} | tee -a log`))));
  const results = await Promise.all([twice("a"), twice("b")]);
  expect([results.flat().map(({ out }) => out), files.read("log")]).toEqual([["a1", "a2", "b1", "b2"], "a1a2b1b2"]);
});

test("at the cap, the most recently used idle connection is closed", async () => {
  const { use } = connect({ maxConnections: 2 });
  const pids = [];
  for (const name of "abc") pids.push(await use(shellPid, {}, name));
  expect(pids.map(isRunning)).toEqual([true, false, true]);
  expect(await use(shellPid, {}, "a")).toBe(pids[0]);
});

test("at the cap with none idle, a use waits, also for one that fails", async () => {
  const { use } = connect({ maxConnections: 2 });
  const pids = [];
  const work = async (host) => {
    const count = pids.push(await shellPid(host));
    expect(pids.filter(isRunning).length).toBeLessThanOrEqual(2);
    if (count % 2 === 0) await host.shell("kill -KILL $PPID");
  };
  const outcomes = await Promise.allSettled([..."abcdefgh"].map((name) => use(work, {}, name)));
  expect(outcomes.flatMap(({ reason }) => reason?.diagnostics[0].code ?? [])).toEqual(Array(4).fill("unreachable"));
});

test("a shell that cannot start gives its place back", async () => {
  const { hostWith } = connect({ maxConnections: 1, env: { PATH: programs({}) } });
  const failures = await Promise.all([..."abc"].map((name) => failureOf(hostWith({}, name).stat("/"))));
  expect(failures.map(({ code }) => code)).toEqual(Array(3).fill("unreachable"));
});

test("an abort rejects what runs, what waits and what comes later, and removes a staged program", async () => {
  const { host, hostWith, files, connections } = connect({ maxConnections: 1 });
  const running = host.runProgram(content("#!/bin/sh\necho $$ >pid; sleep 60"), "");
  const failures = [running, host.stat("/"), hostWith({}, "other").stat("/")].map(failureOf);
  const [pid] = await pidsIn(files.path("pid"), 1);
  await connections.abort();
  failures.push(failureOf(host.stat("/")));
  expect((await Promise.all(failures)).map(({ code }) => code)).toEqual(Array(4).fill("interrupted"));
  expect([isRunning(pid), (await files.exec("ls", ["-A", files.home])).stdout]).toEqual([false, ".npmrc\n"]);
});

test("a time-out covers all of the work, which can neither catch it nor go on", async () => {
  const { use, host, files, clock } = connect();
  const persisting = (host) =>
    host.shell("touch begun; sleep 60").catch(() => host.shell("touch went-on").catch(() => "fine"));
  const hanging = () => new Promise(() => files.write({ begun: "" }));
  for (const work of [persisting, hanging]) {
    const failed = failureOf(use(work, { timeoutSeconds: 3600 }));
    await eventually(() => rmSync(files.path("begun")));
    clock.expire(3_600_000);
    expect((await failed).code).toBe("task-timeout");
  }
  expect([(await host.shell("echo back")).out, files.has("went-on")]).toEqual(["back\n", false]);
  expect((await use((host) => host.shell("sleep 0.02"), { timeoutSeconds: 1e12 })).rc).toBe(0);
});

test("a call that work leaves running does not answer the next task", async () => {
  const { use, host } = connect();
  const leaked = await use(async (host) => {
    host.shell("sleep 60; echo stale").catch(() => {});
    return host;
  });
  expect((await host.shell("echo own")).out).toBe("own\n");
  await expect(leaked.stat("/")).rejects.toThrow("after its task had ended");
});

test("logins to dead hosts hold up their own server for a while only, and no other", async () => {
  const clock = new TestClock();
  onTestFinished(() => clock.expire(3000));
  const logins = new LoginLimiter(clock);
  const hanging = vi.fn(() => new Promise(() => {}));
  for (let count = 0; count < 12; count++) logins.run("jump", hanging);
  expect(await logins.run("other", async () => "in")).toBe("in");
  expect(hanging).toHaveBeenCalledTimes(8);
  clock.expire(2999);
  expect(clock.deadlines).toEqual(Array(8).fill(3000));
  clock.expire(3000);
  await vi.waitFor(() => expect(hanging).toHaveBeenCalledTimes(12));
});
