import { readdirSync, readlinkSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure, isolate, sh } from "../support/alternate-root.js";
import { TRANSPORTS } from "../support/playbooks.js";
import { requireProgram, requireRoot } from "../support/prerequisites.js";
import { ALL_WRITES, applyTogether, cron, items, withPlugin } from "./host.fixtures.js";

test.for(TRANSPORTS)("each module creates, changes and removes (%s)", async (transport, context) => {
  requireProgram(context, "crontab", "cron");
  const { made, at, read, line, link, run, converge } = await withPlugin(context, transport, { "one/file": "" });
  isolate(context, made, ["crontab"]);
  const file = "new/it's a file";
  // This user exists only in the namespace.
  const job = (keys) => cron({ user: "resident", ...keys });
  const state = () => [read(file), readlinkSync(at("current")), sh(made, "crontab -u resident -l")];

  await converge(
    line(file, { line: "port=1", create: true, mode: "0o600" }) +
      link("current", { target: "one" }) +
      job({ minute: "*/5", weekday: "mon-fri", job: "date +%F" }),
  );
  expect(state()).toEqual(["port=1\n", "one", "# kombustion: backup\n*/5 * * * mon-fri date +\\%F"]);

  sh(made, "(crontab -u resident -l; echo '@reboot theirs') | crontab -u resident -");
  const changes =
    line(file, { line: "port=2", regexp: "^port=" }) +
    link("current/", { target: "-it's two" }) +
    job({ special_time: "daily", job: "true", disabled: true });
  expect((await run("plan", changes, { args: ["--show-secrets"] })).results).toMatchObject([
    { status: "modified", fields: ["content"], diff: expect.stringContaining("-port=1\n+port=2") },
    { status: "modified", fields: ["target"], diff: "target: one -> -it's two" },
    { status: "modified", fields: ["entry"], diff: "path: crontab of resident\nentry: backup\nline: #@daily true" },
  ]);
  await converge(changes);
  expect(state()).toEqual(["port=2\n", "-it's two", "# kombustion: backup\n#@daily true\n@reboot theirs"]);
  expect([statSync(at(file)).mode & 0o777, readdirSync(at("one"))]).toEqual([0o600, ["file"]]);

  await converge(
    line(file, { regexp: "^port=", remove: true }) + link("current", { remove: true }) + job({ remove: true }),
  );
  expect([read(file), sh(made, "crontab -u resident -l")]).toEqual(["", "@reboot theirs"]);
  expect(readdirSync(at(""))).toEqual(["etc", "home", "keep", "new", "one", "var"]);
});

describe("two applies at once", () => {
  test("lose no job of a crontab", async (context) => {
    requireProgram(context, "crontab", "cron");
    const { made } = await withPlugin(context, "local");
    isolate(context, made, ["crontab"]);
    await applyTogether(made, (name) =>
      cron({ entry: `${name}{{ item }}`, job: `${name}{{ item }}`, with: { items } }),
    );
    expect(
      sh(made, "crontab -l")
        .match(/(?<=\* )[AB]\d+/g)
        .sort(),
    ).toEqual(ALL_WRITES);
  });
});

describe("symlink", () => {
  test("owns the link itself, and a failure leaves the old one", async (context) => {
    requireRoot(context);
    const { made, at, link, results } = await withPlugin(context, "local");
    expect(
      await results(
        "apply",
        link("link", { target: "keep", owner: "54321" }),
        link("link", { target: "keep", group: "54322" }),
        link("link", { target: "keep", owner: "54321", group: "54322" }),
        link("link", { target: "other", owner: "no-such-user" }),
      ),
    ).toMatchObject([{ status: "created" }, { fields: ["group"] }, { status: "matched" }, failure("no-such-user")]);
    expect(sh(made, "stat -c %u:%g root/link root/keep")).toBe("54321:54322\n0:0");
    expect([readlinkSync(at("link")), readdirSync(at(""))]).toEqual(["keep", ["keep", "link"]]);
  });
});

describe("cron", () => {
  test("adopts an identical line, unless another entry has it, and keeps a user's table out of the plan", async (context) => {
    requireProgram(context, "crontab", "cron");
    const { made, converge } = await withPlugin(context, "local");
    isolate(context, made, ["crontab"]);
    made.write({ table: "TOKEN=hunter2\n30  3 * * *\tbackup\n@reboot a\\b\n" });
    sh(made, "crontab - <table");
    const job = { minute: 30, hour: 3, job: "backup" };
    const { status, diff } = await converge(cron(job));
    expect([status, diff]).toEqual(["modified", expect.not.stringMatching(/hunter2/)]);
    const adopted = "TOKEN=hunter2\n# kombustion: backup\n30 3 * * * backup\n@reboot a\\b";
    expect(sh(made, "crontab -l")).toBe(adopted);
    await converge(cron({ ...job, entry: "again" }));
    expect(sh(made, "crontab -l")).toBe(`${adopted}\n# kombustion: again\n30 3 * * * backup`);
  });
});
