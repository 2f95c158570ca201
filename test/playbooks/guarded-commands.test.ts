import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { echo, failure, IGNORE_ERRORS, task } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";
import { guardedCommandCases } from "./guarded-commands.cases.js";

guardedCommandCases("local");

test("a command that is passed over saves that, and notifies nobody", async (context) => {
  const { made, run } = await onHost(context, "local");
  symlinkSync("nowhere", made.path("link"));
  const tasks = ["link", "l*", "absent"].map(
    (creates) =>
      task("shell", { cmd: "echo hi; touch absent", creates, save: "r", and: { notify: creates } }) +
      echo("{{ r.rc }} {{ r.skipped }} {{ r.out }}"),
  );
  const { echoed, code } = await run("apply", tasks.join(""), { more: "handlers: [!fail {with: {subscribe: link}}]" });
  expect([code, echoed]).toEqual([0, ["0 true ", "0 true ", "0 false hi"]]);
});

test("a plan leaves open only what an earlier task may change", async (context) => {
  const { run } = await onHost(context, "local", { files: { "a/old": "", "b/old": "" } });
  const guarded = (keys) => task("shell", { cmd: "echo the command", ...keys });
  const after = async (first, keys) => (await run("plan", first + guarded(keys))).results.at(-1);
  const file = task("file", { path: "a/new" });
  for (const keys of [{ creates: "a/new" }, { creates: "a/n*" }, { removes: "*/new" }])
    expect(await after(file, keys)).toMatchObject({
      status: "unknown",
      message: expect.stringContaining("the command"),
    });
  for (const keys of [{ creates: "a" }, { creates: "b/o*" }, { creates: "a/new", removes: "b/new" }])
    expect(await after(file, keys)).toMatchObject({ status: "matched" });
  expect(await after(file, { creates: "a/other" })).toMatchObject({ status: "executed" });
  expect(await after(guarded({}), { creates: "a/old" })).toMatchObject({ status: "unknown" });
});

test("a command that does not make what it names is reported", async (context) => {
  const { run } = await onHost(context, "local", { files: { kept: "" } });
  const tasks = [{ creates: "never" }, { removes: "kept" }].map((keys) => task("shell", { cmd: "true", ...keys }));
  const { events, code } = await run("apply", tasks.join(""));
  expect([code, events.flatMap(({ diagnostic }) => diagnostic?.message ?? [])]).toEqual([
    0,
    [expect.stringContaining("nothing matches `creates`"), expect.stringContaining("something matches `removes`")],
  ]);
});

test("what a failed attempt left does not make the retry pass", async (context) => {
  const { made, apply } = await onHost(context, "local");
  const result = await apply(task("shell", { cmd: "echo x >>half; false", creates: "half", and: { retry: 1 } }));
  expect([result, made.read("half")]).toMatchObject([failure("the next run would pass it over"), "x\nx\n"]);
});

test("a path that a wrong value would change is refused", async (context) => {
  const { run } = await onHost(context, "local");
  for (const creates of ["a/{{ none }}/*", "~/a", "{{ none }}"]) {
    const { results } = await run("apply", task("shell", { cmd: "true", creates }), { more: "vars: {none: ''}" });
    expect(results).toMatchObject([{ status: "failed" }]);
  }
});

test("a read-only command fails a plan only if nothing before it would change", async (context) => {
  const { run } = await onHost(context, "local");
  const reads = [
    { cmd: "cat new", read_only: true },
    { cmd: "sleep 60", read_only: "{{ eq 1 1 }}", and: { timeout: 1 } },
  ];
  expect(await run("plan", task("shell", reads[0]))).toMatchObject({ code: 1, statuses: ["failed"] });
  const tasks = task("file", { path: "new" }) + reads.map((keys) => task("shell", keys)).join("");
  expect(await run("plan", tasks)).toMatchObject({ code: 0, statuses: ["created", "unknown", "unknown"] });
  const contradiction = task("shell", { ...reads[0], changed_when: "rc", ...IGNORE_ERRORS });
  expect((await run("plan", contradiction)).results).toMatchObject([failure("contradicts")]);
});

test("a command that a plan cannot render still counts as a change, unless it is read-only", async (context) => {
  const { run } = await onHost(context, "local", { files: { old: "" } });
  const first = task("shell", { cmd: "true", save: "r", changed_when: false });
  const last = task("shell", { cmd: "true", creates: "old" });
  for (const [read_only, status] of [
    [false, "unknown"],
    [true, "matched"],
  ]) {
    const { statuses } = await run("plan", first + task("shell", { cmd: "echo {{ r.rc }}", read_only }) + last);
    expect(statuses).toEqual(["passive", "unknown", status]);
  }
});
