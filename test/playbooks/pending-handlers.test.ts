import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { task } from "../support/alternate-root.js";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { afterFailedApply, CHANGE, GATE, handler, NOTIFY, records, site } from "./pending-handlers.fixtures.js";

const restarts = (made) => (made.has("restarts") ? made.read("restarts").trim().split("\n") : []);
const WAIT = "touch waiting; until [ -e fixed ] || [ ! -e site.yml ]; do sleep 0.1; done";

async function whileWaiting(made, command = "apply site.yml") {
  const running = made.spawn(command);
  await vi.waitFor(() => expect(made.has("waiting")).toBe(true), 30_000);
  return { running };
}

test.for(["SIGKILL", "SIGINT"])(
  "after %s, a plan shows the handler and the next apply runs it once",
  async (signal) => {
    const made = site(CHANGE + task("shell", { cmd: WAIT, changed_when: false }));
    const { running } = await whileWaiting(made);
    running.child.kill(signal);
    await running;
    const planned = await runEvents(made.write({ fixed: "" }), "plan site.yml --exit-code");
    expect([planned.code, planned.results.at(-1)]).toMatchObject([
      2,
      { status: "notified", message: "left pending by an earlier run" },
    ]);
    expect(restarts(made)).toEqual([]);
    for (const _ of [1, 2]) await made.succeed("apply site.yml");
    expect([restarts(made), records(made)]).toEqual([["localhost"], []]);
  },
);

test("it is recorded before the change is made", async () => {
  const made = site(task("shell", { cmd: WAIT, ...NOTIFY }));
  const { running } = await whileWaiting(made);
  running.child.kill("SIGKILL");
  await running;
  await made.write({ fixed: "", "site.yml": play(GATE, handler()) }).succeed("apply site.yml");
  expect(restarts(made)).toEqual(["localhost"]);
});

test("a step that changes nothing, or whose failure is ignored, leaves nothing due", async () => {
  const unchanged = task("shell", { cmd: "true", changed_when: "(eq rc 1)", ...NOTIFY });
  const ignored = task("shell", { cmd: "false", and: { notify: "restart", ignore_errors: true } });
  const made = site(unchanged + ignored + GATE);
  expect([(await runEvents(made, "apply site.yml")).recap.pending, records(made)]).toEqual([[], []]);
});

test("a converged run, a plan and a simulation write nothing", async () => {
  const made = site(CHANGE + task("shell", { cmd: "true", changed_when: false, ...NOTIFY }));
  await made.succeed("plan site.yml");
  await made.succeed("jet __simulate -p site.yml");
  await made.write({ "app.conf": "" }).succeed("apply site.yml");
  expect(existsSync(join(made.home, ".local"))).toBe(false);
});

test("a handler that fails, or that --tags leaves out, stays due", async () => {
  const tagged = task("file", { path: "app.conf", with: { tags: ["conf"] }, ...NOTIFY });
  const made = site(tagged, handler("test -e fixed && echo ran >> restarts"));
  expect((await made.succeed("plan site.yml --tags conf")).stdout).toContain("--tags would leave pending");
  expect((await made.succeed("apply site.yml --tags conf")).stdout).toContain("for the next apply");
  expect((await made.run("apply site.yml")).code).toBe(1);
  await made.write({ fixed: "" }).succeed("apply site.yml");
  expect(restarts(made)).toEqual(["ran"]);
});

test("it follows a renamed play and a link to the playbook, and a renamed handler is reported", async () => {
  const made = await afterFailedApply();
  made.write({ "site.yml": play(CHANGE, handler(undefined, "reload")) });
  expect((await made.succeed("apply site.yml")).stderr).toMatch(/left restart pending on localhost.*Then delete/s);
  made.write({ "site.yml": play(CHANGE, handler()).replace("name: test", "name: other") });
  symlinkSync("site.yml", made.path("link.yml"));
  await made.succeed("apply link.yml");
  expect(restarts(made)).toEqual(["localhost"]);
});

test("it belongs to its environment and its entry", async () => {
  const entries = "Playbooks: {one: {Playbook: site.yml}, two: {Playbook: site.yml}}";
  const made = await afterFailedApply("apply one -e a", {
    "kombustion.yaml": `Environments: {a: {}, b: {}}\n${entries}`,
  });
  for (const command of ["apply one -e b", "apply two -e a"]) await made.succeed(command);
  expect(restarts(made)).toEqual([]);
  await made.succeed("apply one -e a");
  expect(restarts(made)).toEqual(["localhost"]);
});

test("two runs at once keep each other's records", async () => {
  const wait = task("shell", { cmd: WAIT, with: { condition: "hold" } });
  const change = task("file", { path: "{{ file }}", ...NOTIFY });
  const made = site(change + wait, handler(), localHosts({ web: ["a"] }));
  const apply = (file, hold) => `apply site.yml -i inventory --extra-vars ${JSON.stringify({ file, hold })}`;
  const { running } = await whileWaiting(made, apply("one", true));
  await made.succeed(apply("two", false));
  running.child.kill("SIGKILL");
  await running;
  await made.write({ fixed: "" }).succeed(apply("one", false));
  expect([restarts(made), records(made)]).toEqual([["a", "a"], []]);
});

test("where it cannot be written, the run warns and goes on", async () => {
  const made = site(CHANGE + GATE, handler(), { blocked: "" });
  const { stdout, stderr } = await made.run("apply site.yml", { env: { XDG_STATE_HOME: made.path("blocked") } });
  expect([made.has("app.conf"), stderr]).toEqual([true, expect.stringContaining("Set XDG_STATE_HOME")]);
  expect(stdout).toContain("apply again with these flags");
});

test("a record of another format is reported and kept", async () => {
  const made = await afterFailedApply();
  const [file] = records(made);
  writeFileSync(file, '{"version": 2}');
  expect((await made.succeed("apply site.yml")).stderr).toContain("not in a format that this version knows");
  expect(records(made)).toEqual([file]);
});

test("a templated notify that no handler subscribes to is reported, in a project's plan too", async () => {
  const tasks = task("file", { path: "a", and: { notify: "re{{ item }}" }, with: { items: ["strat"] } });
  const made = site(tasks, handler(), { "kombustion.yaml": "Playbooks: {web: {Playbook: site.yml}}" });
  for (const command of ["plan", "apply site.yml"])
    expect((await made.succeed(command)).stderr).toMatch(/subscribes to restrat.*Did you mean restart/s);
});
