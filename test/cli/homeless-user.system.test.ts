import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, type TestContext, test } from "vitest";
import { withRegistry } from "../support/fake-registry.js";
import { cueProject } from "../support/pipelines.js";
import { requireProgram, requireRoot } from "../support/prerequisites.js";
import { BIN, type Project, project } from "../support/project.js";
import { APPLY, scripted } from "../support/scripted-aws.js";

const CRASH = /\[internal\]|node:internal|\n\s+at /;

describe("a user with no home and no account", () => {
  /** Root may write anywhere, and without HOME would be given its real home. */
  function stranger(context: TestContext, made: Project) {
    requireRoot(context);
    requireProgram(context, "setpriv", "util-linux");
    chmodSync(made.base, 0o755);
    chmodSync(made.directory, 0o777);
    const become = ["--reuid=54321", "--regid=54321", "--clear-groups", process.execPath, BIN];
    return async (command: string, env = {}) => {
      const ended = await made.exec("setpriv", [...become, ...command.split(" ")], {
        env: { HOME: undefined, ...env },
      });
      expect(ended.stderr).not.toMatch(CRASH);
      return ended;
    };
  }

  test("can add a plugin and deploy, and is told that there is no cache", async (context) => {
    const { aws, made } = await scripted();
    await withRegistry(made);
    const run = stranger(context, made);
    for (const command of ["add acme", `${APPLY} --stack-name app`]) {
      const { code, stderr } = await run(command);
      expect(code, stderr).toBe(0);
    }
    expect(aws.stack.StackStatus).toBe("CREATE_COMPLETE");
    expect(await run("cache dir")).toMatchObject({ code: 1, stderr: expect.stringContaining("[no-cache]") });
  });

  test("is told what cue needs", async (context) => {
    const made = cueProject(context, {
      "cue.mod/module.cue": 'module: "example.com/a"\nlanguage: version: "v0.9.0"\n',
      "a.cue": "package a\n#A: {b: string}\n",
    });
    expect((await stranger(context, made)("cue openapi .")).stderr).toContain("Set HOME or CUE_CACHE_DIR");
  });

  test("can generate with a read-only cache, empty or full, but cannot clean it", async (context) => {
    const made = project();
    await withRegistry(made);
    const run = stranger(context, made);
    const [full, empty] = ["full", "empty"].map((name) => ({ KOMBUSTION_CACHE_DIR: join(made.base, name) }));
    await made.succeed("add acme", { env: full });
    mkdirSync(empty.KOMBUSTION_CACHE_DIR, { mode: 0o755 });
    expect(await run("generate app.yaml --stdout --offline", full)).toMatchObject({ code: 0, stderr: "" });
    expect(await run("generate app.yaml --stdout", empty)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("AWS::SNS::Topic"),
      stderr: expect.stringContaining("[not-cached]"),
    });
    expect(await run("cache clean", full)).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot-write") });
  });
});
