import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { project } from "../../support/project.js";
import {
  connect,
  content,
  eventually,
  failureOf,
  isRunning,
  pathOf,
  pathWithMounts,
  pidsIn,
  sha256,
} from "./fixtures.js";
import { bsdCases, payload, TOOLS } from "./local-shell.cases.js";

describe("the local shell", () => {
  test("keeps scripts, variables and input out of every process's arguments, and output out of any folder", async () => {
    const TMPDIR = project().directory;
    const { host } = connect({ env: { TMPDIR } });
    const secret = sha256(TMPDIR);
    const input = secret.repeat(2000);
    for (const { out } of [
      await host.shell(`: ${secret}; ps -A -ww -o args=`),
      await host.run(["ps", "-A", "-ww", "-o", "args="], { env: { SECRET: secret }, input }),
      await host.runProgram(content("#!/bin/sh\nps -A -ww -o args="), input),
    ]) {
      expect([out.includes("ps -A"), out.includes(secret)]).toEqual([true, false]);
    }
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});

describe("a write that fails leaves the old file and no litter", () => {
  test.for([false, true])("when the disk is full, with inPlace %s", async (inPlace, context) => {
    const { directory } = project();
    const PATH = pathWithMounts(context, `mount -t tmpfs -o size=64k none ${directory}; echo old >${directory}/file`);
    const { host } = connect({ env: { PATH }, access: { directory } });
    expect(await failureOf(host.write("file", payload, { inPlace }))).toMatchObject({
      message: "cannot store the file on the host",
      detail: expect.stringContaining("No space left"),
    });
    expect((await host.shell("ls -A; cat file")).out).toBe("file\nold\n");
  });
});

describe("mounts", () => {
  test("a program is staged where it can run, or where KOMBUSTION_REMOTE_TMP says", async (context) => {
    const files = project({ "noexec/.keep": "", "usable/.keep": "" });
    const [noexec, usable] = [files.path("noexec"), files.path("usable")];
    const PATH = pathWithMounts(context, `mount -t tmpfs -o noexec none ${noexec}`);
    const where = (env) => connect({ env: { PATH, ...env } }).host.runProgram(content("#!/bin/sh\necho $0"), "");
    expect((await where({ TMPDIR: noexec, HOME: usable })).out).toContain(usable);
    expect((await where({ TMPDIR: usable, HOME: noexec })).out).toContain(usable);
    expect((await where({ KOMBUSTION_REMOTE_TMP: usable })).out).toContain(usable);
    expect((await failureOf(where({ KOMBUSTION_REMOTE_TMP: noexec }))).hint).toContain("KOMBUSTION_REMOTE_TMP");
    expect(readdirSync(usable)).toEqual([".keep"]);
  });
});

describe("other systems", () => {
  bsdCases("openssl", "openssl");

  test("without setsid and /proc, ps finds what to kill", async (context) => {
    const { directory: proc } = project();
    // ps has the real /proc to itself.
    const tools = pathOf(TOOLS, {
      ps: [`PATH=${process.env.PATH} exec unshare -m sh -c 'mount --rbind ${proc} /proc; exec ps "$@"' sh "$@"`],
    });
    const PATH = pathWithMounts(context, `mount --rbind /proc ${proc}; mount -t tmpfs none /proc; PATH=${tools}`);
    const { host, files, connections } = connect({ env: { PATH } });
    const failed = failureOf(host.shell("sh -c 'sleep 60 & echo $! >>pids; wait' & echo $$ >>pids; wait"));
    const pids = await pidsIn(files.path("pids"), 2);
    await connections.abort();
    expect((await failed).code).toBe("interrupted");
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
  });
});
