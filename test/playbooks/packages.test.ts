import { describe, expect, test } from "vitest";
import { binFirst, failure, IGNORE_ERRORS, task, wrap } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";
import { homebrewCases, scriptedBrew, withPackages } from "./packages.cases.js";

test("a plan goes on past a program that an earlier task may install", async (context) => {
  const { made, run } = await onHost(context, "local", { env: binFirst });
  const programs = ["dpkg-query", "rpm", "pacman", "brew", "git", "systemctl"];
  wrap(made, Object.fromEntries(programs.map((program) => [program, "exit 127"])));
  const tasks = [
    ...["apt", "dnf", "zypper", "pacman", "homebrew"].map((tag) => task(tag, { package: "demo", ...IGNORE_ERRORS })),
    task("git", { repo: "upstream", path: "clone", ...IGNORE_ERRORS }),
    task("sd_service", { service: "demo", enabled: true, ...IGNORE_ERRORS }),
  ];
  const { results } = await run("plan", [...tasks, task("shell", { cmd: "true" }), ...tasks].join(""));
  expect(results).toMatchObject([
    ...tasks.map(() => failure("is not installed on the host")),
    { status: "executed" },
    ...tasks.map(() => ({ status: "unknown" })),
  ]);
});

describe("apt", () => {
  test("refuses a name that apt would not take as one, before any task runs", async (context) => {
    const { made, run } = await onHost(context, "local", { env: binFirst });
    wrap(made, { "dpkg-query": "exit 9" });
    const names = ["--purge", "lib*", "demo-"];
    const { code, stderr, results } = await run("plan", names.map((name) => task("apt", { package: name })).join(""));
    expect([code, results, stderr.match(/no wildcards|a dash after/g)]).toEqual([
      1,
      [],
      ["no wildcards", "no wildcards", "a dash after"],
    ]);
  });
});

describe("homebrew, against a scripted brew", () => {
  homebrewCases("local");

  test("plans a formula of a tap to come, and fails if an upgrade does nothing", async (context) => {
    const { made, plan, apply } = await withPackages(context, "local", "homebrew", scriptedBrew);
    expect(await plan({ package: "acme/tools/later" })).toMatchObject({ status: "created" });
    expect(await plan({ package: "unknown" })).toMatchObject(failure("cannot install"));
    made.write({ "root/viewer": "1.0", "root/stuck": "" });
    expect((await apply({ package: "viewer", update: true })).message).toContain("did not make the change");
  });
});
