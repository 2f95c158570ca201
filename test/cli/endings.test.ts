import { once } from "node:events";
import { chmodSync, readdirSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { withRegistry } from "../support/fake-registry.js";
import { requireProgram } from "../support/prerequisites.js";
import { BIN, type Project, project } from "../support/project.js";
import { serve } from "../support/registry.js";
import { APPLY, QUEUE_TEMPLATE, scripted } from "../support/scripted-aws.js";

const CLI = `"${process.execPath}" "${BIN}"`;
const until = (check: () => unknown) => vi.waitFor(check, 30_000);

describe("output that cannot be written", () => {
  function unread(made: Project, command: string, streams = ["stdout"]) {
    const running = made.spawn(command);
    for (const name of streams) running.child[name].destroy();
    return running;
  }

  test.each(["--help", "generate app.yaml --stdout", "docs functions --json"])(
    "%s ends quietly on a closed pipe",
    async (command) => {
      expect(await unread(project({ "app.yaml": QUEUE_TEMPLATE }), command)).toMatchObject({ code: 0, stderr: "" });
    },
  );

  test("apply sees its change through with both pipes closed", async () => {
    const { aws, made } = await scripted();
    expect((await unread(made, APPLY, ["stdout", "stderr"])).code).toBe(0);
    expect(aws.stack.StackStatus).toBe("CREATE_COMPLETE");
  });

  test("a command that only watches ends when its reader does", async () => {
    const { aws, made } = await scripted();
    aws.deploy("UPDATE_IN_PROGRESS");
    expect(await unread(made, "events app.yaml --follow")).toMatchObject({ code: 0, stderr: "" });
    await made.succeed("plugin new fresh");
    expect((await unread(made, "plugin test fresh --watch")).code).toBe(0);
  });

  test("a disk that fills part of the way through the output is a failure", async () => {
    const { code, stderr } = await project().exec("sh", ["-c", `ulimit -f 1; ${CLI} docs functions --json > out`]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: Cannot write the output.*\[cannot-write\]/)]);
  });
});

test("a working directory or a temporary folder that is missing is named", async () => {
  const made = project();
  const { code, stderr } = await made.exec("sh", ["-c", `mkdir gone; cd gone; rmdir ../gone; ${CLI} list`]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("The working directory no longer exists.")]);
  await made.succeed("plugin new fresh");
  const env = { TMPDIR: made.path("gone") };
  expect((await made.run("plugin publish fresh --dry-run", { env })).stderr).toMatch(/gone.*\[cannot-write\]/);
});

test("an error that nothing catches is reported as a bug, without a trace", async () => {
  const made = project({ "bug.cjs": 'process.once("beforeExit", () => { throw new Error("planted"); });' });
  const { code, stderr } = await made.run("cache dir", { env: { NODE_OPTIONS: "--require ./bug.cjs" } });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*planted \[internal\]\n {2}hint: .*\n\n$/)]);
});

describe("Ctrl-C", () => {
  test("during a download ends add with nothing written, and a deployment with nothing sent", async () => {
    const { aws, made } = await scripted();
    const registry = await withRegistry(made);
    async function interrupted(command: string) {
      registry.isSilent = true;
      const running = made.spawn(command, {
        env: { KOMBUSTION_CACHE_DIR: "empty", npm_config_fetch_timeout: "600000" },
      });
      await once(registry.server, "request");
      running.child.kill("SIGINT");
      return running;
    }
    expect(await interrupted("add acme")).toMatchObject({ signal: "SIGINT", stderr: "" });
    expect(readdirSync(made.directory).sort()).toEqual([".npmrc", "app.yaml"]);
    registry.isSilent = false;
    await made.succeed("add acme");
    made.write({ "kombustion.yaml": `${made.read("kombustion.yaml")}\nStacks: { app: { Template: app.yaml } }\n` });
    for (const command of [APPLY, "apply --no-validate --yes"])
      expect(await interrupted(command)).toMatchObject({ code: 1, stderr: expect.stringContaining("[interrupted]") });
    expect(aws.mutations).toEqual([]);
  });

  test.each(["init", "generate app.yaml -w"])("while %s writes its files lets it finish them", async (command) => {
    const made = project({
      "app.yaml": QUEUE_TEMPLATE,
      "../signal.cjs": `const fs = require("node:fs"), { renameSync } = fs;
        fs.renameSync = (from, to) => { fs.renameSync = renameSync; process.kill(process.pid, "SIGINT"); renameSync(from, to); };`,
    });
    const { stderr } = await made.run(command, { env: { NODE_OPTIONS: "--require ../signal.cjs" } });
    expect(stderr).toContain("Wrote");
    expect(readdirSync(made.directory, { recursive: true }).join()).not.toContain(".partial");
  });

  test("does not wait for AWS to answer a question", async () => {
    const { aws, made } = await scripted();
    aws.hooks.DescribeStacks = () => new Promise(() => {});
    const running = made.spawn("outputs app.yaml");
    await until(() => expect(aws.sent("DescribeStacks")).toHaveLength(1));
    running.child.kill("SIGINT");
    expect(await running).toMatchObject({ code: 1, stderr: expect.stringContaining("[interrupted]") });
  });

  test("does not wait for a Deferred", async () => {
    const { url, server } = await serve(() => {});
    const { aws, made } = await scripted({
      "app.yaml": `${QUEUE_TEMPLATE}    Properties: { QueueName: !Deferred [read_url, "${url}"] }\n`,
    });
    const running = made.spawn(APPLY);
    await once(server, "request");
    running.child.kill("SIGINT");
    expect(await running).toMatchObject({ code: 1, stderr: expect.stringContaining("[interrupted]") });
    expect(aws.mutations).toEqual([]);
  });

  test.each(["SIGINT", "SIGTERM", "SIGHUP"])("or %s leaves no program and no temporary folder", async (signal) => {
    const made = project({
      "app.yaml": `${QUEUE_TEMPLATE}Pipeline:\n  - Step: one\n    Function: cue\n    Input: { script: "response: {}" }\n`,
      cue: '#!/bin/sh\ntrap \'kill $!; touch "$0.stopped"; exit\' TERM\nsleep 50 & touch "$0.started"; wait\n',
      "tmp/kept": "",
    });
    chmodSync(made.path("cue"), 0o755);
    const running = made.spawn("generate app.yaml", {
      env: { KOMBUSTION_CUE: made.path("cue"), TMPDIR: made.path("tmp") },
    });
    await until(() => expect(made.has("cue.started")).toBe(true));
    expect(readdirSync(made.path("tmp"))).toHaveLength(2);
    running.child.kill(signal);
    expect(await running).toMatchObject({ signal, stderr: "" });
    expect(readdirSync(made.path("tmp"))).toEqual(["kept"]);
    await until(() => expect(made.has("cue.stopped")).toBe(true));
  });

  test("or SIGTERM at a question cancels it", async (context) => {
    requireProgram(context, "script", "bsdutils");
    const made = project();
    const running = made.exec("script", ["-qec", `echo $$ > pid; exec ${CLI} init`, "/dev/null"], { stdin: "pipe" });
    await running.printed(/name/i);
    process.kill(Number(made.read("pid")), "SIGTERM");
    expect(await running).toMatchObject({ code: 1, stdout: expect.stringContaining("[cancelled]") });
    expect(made.has("kombustion.yaml")).toBe(false);
  });
});
