import { chmodSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Cue } from "../../src/pipelines/cue/program.js";
import { TestClock } from "../support/clock.js";
import { project } from "../support/project.js";

/** A `Cue` whose program is this shell script. */
function fakeCue(script) {
  const made = project({ cue: `#!/bin/sh\n${script}\n`, "tmp/kept": "" });
  chmodSync(made.path("cue"), 0o755);
  const clock = new TestClock();
  const variables = { PATH: process.env.PATH, KOMBUSTION_CUE: "./cue", TMPDIR: "tmp" };
  const leftovers = () => readdirSync(made.path("tmp")).filter((name) => name !== "kept");
  return { made, clock, leftovers, cue: new Cue({ directory: made.directory, variables, clock }) };
}

test("runs that overlap share a folder under the workspace's TMPDIR, which goes with the last of them", async () => {
  const { made, cue, clock, leftovers } = fakeCue("pwd");
  const [first, second] = await Promise.all([cue.isolated([], ""), cue.isolated([], "")]);
  expect([first.out, second.out]).toEqual([expect.stringContaining(made.path("tmp/kombustion-cue-")), first.out]);
  expect([leftovers(), clock.deadlines]).toEqual([[], []]);
  expect((await cue.isolated([], "")).out).not.toBe(first.out);
});

test("the time limit is on the workspace's clock", async () => {
  const { cue, clock, leftovers } = fakeCue("exec sleep 50");
  const running = cue.isolated([], "");
  expect(clock.deadlines).toEqual([10_000]);
  clock.expire(10_000);
  await expect(running).rejects.toThrow("cue ran past the limit of 10 s.");
  expect(leftovers()).toEqual([]);
});

test("a cancelled run leaves no folder and no deadline", async () => {
  const { cue, clock, leftovers } = fakeCue("exec sleep 50");
  const caller = new AbortController();
  const running = cue.isolated([], "", caller.signal);
  caller.abort();
  await expect(running).rejects.toThrow("Cancelled.");
  await expect(cue.isolated([], "", caller.signal)).rejects.toThrow("Cancelled.");
  expect([leftovers(), clock.deadlines]).toEqual([[], []]);
});
