import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { failure, task } from "../support/alternate-root.js";
import { TestClock } from "../support/clock.js";
import { localHosts, onHost, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { during, listen, waitFor, waitForCases } from "./wait-for.cases.js";

waitForCases("local");

test.for([
  [{}, "nothing to wait for"],
  [{ timeout: 5, host: "db" }, "nothing to wait for"],
  [{ timeout: 5, search_regex: "x" }, "nothing to wait for"],
  [{ port: 1, path: "x" }, "exclude each other"],
  [{ path: "x", state: "drained" }, "needs `port`"],
  [{ port: 1, state: "drained", host: "db" }, "takes IP addresses"],
  [{ port: 1, delay: 400 }, "longer than `timeout`"],
  [{ port: 1, host: "-e sh" }, "host"],
  [{ port: 70000 }, "port"],
])("%j is refused before any task runs", async ([keys, cause]) => {
  expect(await project({ "site.yml": play(waitFor(keys)) }).fail("apply site.yml")).toContain(cause);
});

test("a value that comes to nothing, or a bad pattern, fails a plan", async (context) => {
  const { plan } = await onHost(context, "local");
  const lost = await plan("- !wait_for {port: !Var none, timeout: 5}\n", { more: "vars: {none: null}" });
  expect(lost).toMatchObject(failure("port is given a null value"));
  expect(await plan(waitFor({ path: "x", search_regex: "(" }))).toMatchObject(failure("not a valid regular"));
});

test("a plan never waits, and an apply pauses for a lone timeout", async (context) => {
  const { run } = await onHost(context, "local");
  const clock = new TestClock();
  const planned = await run("plan", waitFor({ timeout: 9 }) + waitFor({ path: "never" }), {
    clock,
    args: ["--exit-code"],
  });
  expect([planned.code, clock.pauses, planned.results.map(({ message }) => message)]).toEqual([
    0,
    [],
    ["pauses at apply for 9 seconds", "waits at apply, up to 300 seconds, for never to exist"],
  ]);
  await run("apply", waitFor({ timeout: 9 }), { clock });
  expect(clock.pauses).toEqual([9000]);
});

test("the delay is part of the time, and msg is the failure", async (context) => {
  const { apply } = await onHost(context, "local");
  const clock = new TestClock();
  const result = await apply(waitFor({ path: "never", delay: 100, sleep: 150, msg: "no pid file" }), { clock });
  expect(result).toMatchObject(failure("no pid file.\nWaited for never to exist. It does not exist."));
  expect(clock.pauses).toEqual([100_000, 150_000, expect.toSatisfy((last) => last <= 50_000)]);
});

test("an old line counts, and is pointed out, unless search_from excludes it", async (context) => {
  const { made, apply } = await onHost(context, "local", { files: { log: "ready\n" } });
  const keys = { path: "log", search_regex: "ready", timeout: 3 };
  expect(await apply(waitFor(keys))).toMatchObject({ message: expect.stringContaining("already there") });
  expect(await apply(waitFor({ ...keys, search_from: "end" }))).toMatchObject(failure("no match"));
  const restart = (cmd) =>
    task("stat", { path: "log", save: "old" }) +
    task("shell", { cmd }) +
    waitFor({ ...keys, search_from: "{{ old.size }}" });
  expect(await apply(restart("echo crashed >>log"))).toMatchObject(failure("no match"));
  expect(await apply(restart("echo ready >>log"))).toMatchObject({ status: "passive" });
  const rotation = during(() => made.write({ log: "ready\n" }));
  expect(await apply(waitFor({ ...keys, search_from: "end" }), { clock: rotation })).toMatchObject({
    status: "passive",
  });
  await apply(task("file", { path: "log", remove: true }));
  expect(await apply(restart("echo ready >log"))).toMatchObject({ status: "passive" });
});

test("a log of any size is searched, and a cut line is no match", async (context) => {
  const { made, apply } = await onHost(context, "local", { files: { log: "not ready yet\n".repeat(1_300_000) } });
  const clock = during(() => appendFileSync(made.path("log"), "ready\n"));
  const search = waitFor({ path: "log", search_regex: "^(?!not ready yet$)." });
  expect([await apply(search, { clock }), clock.pauses]).toMatchObject([{ status: "passive" }, [1000]]);
});

test.for(["127.0.0.1", "::ffff:127.0.0.1"])("drained waits for the connections to %s", async (address, context) => {
  const { apply } = await onHost(context, "local");
  const { port } = (await listen(0, undefined, address)).address();
  const client = connect({ port, host: "127.0.0.1", localAddress: "127.0.0.9" });
  await once(client, "connect");
  const drained = (keys, clock) => apply(waitFor({ port, state: "drained", timeout: 2, ...keys }), { clock });
  for (const keys of [{}, { host: "0.0.0.0" }, { host: "127.0.0.1" }])
    expect(await drained(keys)).toMatchObject(failure("1 connection is still open"));
  for (const keys of [{ host: "127.0.0.2" }, { exclude_hosts: ["127.0.0.9"] }])
    expect(await drained(keys)).toMatchObject({ status: "passive" });
  expect(
    await drained(
      {},
      during(() => once(client.end().resume(), "close")),
    ),
  ).toMatchObject({ status: "passive" });
});

test("a silent server is open, but matches no pattern", async (context) => {
  const { apply } = await onHost(context, "local");
  const { port } = (await listen(0)).address();
  const keys = { port, search_regex: ".", timeout: 0, connect_timeout: 1 };
  expect(await apply(waitFor(keys))).toMatchObject(failure('The port sends ""'));
});

test("waits that are delegated to one host do not hold each other up", async () => {
  const made = project({
    ...localHosts({ web: ["a", "b"] }),
    "site.yml": play(waitFor({ path: "{{ facts.host }}.up", timeout: 9000, with: { delegate_to: "a" } })),
  });
  const running = made.run("apply site.yml -i inventory --json", {
    clock: Object.assign(new TestClock(), { now: () => 0 }),
  });
  made.write({ "b.up": "" });
  await running.printed(/"event":"result","host":"b"/);
  made.write({ "a.up": "" });
  expect((await running).code).toBe(0);
});

test("Ctrl-C and and.timeout end a long pause", async () => {
  const made = project({ "site.yml": play(waitFor({ path: "never", sleep: 200 })) });
  const running = made.spawn("apply site.yml --json");
  await running.printed(/"event":"start"/);
  running.child.kill("SIGINT");
  expect((await running).stdout).toContain("interrupted");
  made.write({ "site.yml": play(waitFor({ timeout: 200, and: { timeout: 1 } })) });
  const { results } = await runEvents(made, "apply site.yml", { ownProcess: true });
  expect(results).toMatchObject([failure("timed out after 1 second")]);
});
