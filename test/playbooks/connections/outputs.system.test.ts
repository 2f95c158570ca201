import { describe, expect, test } from "vitest";
import { project } from "../../support/project.js";
import { connect, content, failureOf, pathWithMounts } from "./fixtures.js";
import { outputCases, shellFolder } from "./outputs.cases.js";

describe("with busybox as sh", () => {
  outputCases("busybox");
});

describe.for(["dash", "bash", "busybox"])("with %s as sh", (name) => {
  function onSmallDisk(context) {
    const TMPDIR = project().directory;
    const PATH = pathWithMounts(
      context,
      `mount -t tmpfs -o size=64k none ${TMPDIR}; PATH=${shellFolder(context, name)}:$PATH`,
    );
    const full = (text) => ({ message: expect.stringContaining(`${text}: the disk that holds ${TMPDIR} is full`) });
    return { ...connect({ env: { PATH, TMPDIR } }), full, TMPDIR };
  }

  test("a disk that is full starts no command", async (context) => {
    const { host, files, full, TMPDIR } = onSmallDisk(context);
    await host.shell("cat /dev/zero >$TMPDIR/fill 2>/dev/null; true");
    // The room that the output files of that command took.
    await host.write(`${TMPDIR}/rest`, content("x".repeat(8192)), {});
    for (const call of [
      () => host.shell("touch ran; echo hello; true"),
      () => host.run(["touch", "ran"]),
      () => host.runProgram(content("#!/bin/sh\ntouch ran"), ""),
    ])
      expect(await failureOf(call())).toMatchObject(full("its output cannot be stored"));
    expect(files.has("ran")).toBe(false);
  });

  test("a disk that fills up fails the command, whichever stream is cut", async (context) => {
    const { host, full } = onSmallDisk(context);
    const flood = "head -c 100000 /dev/zero";
    for (const call of [
      () => host.shell(`${flood}; true`),
      () => host.shell(`${flood} >/dev/stdout; true`),
      () => host.run(["sh", "-c", `${flood} 2>/dev/null; true`]),
      () => host.run(["sh", "-c", `${flood} >&2; true`]),
    ])
      expect(await failureOf(call())).toMatchObject(full("exited with 0, but its output could not be stored"));
    const briefly = "cat /dev/zero >$TMPDIR/fill 2>/dev/null; echo kept; rm $TMPDIR/fill";
    expect(await host.shell(briefly)).toEqual({ rc: 0, out: "kept\n", err: "" });
  });
});
