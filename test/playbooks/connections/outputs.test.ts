import { describe, expect, test } from "vitest";
import { binFirst, failure, wrap } from "../../support/alternate-root.js";
import { onHost } from "../../support/playbooks.js";
import { requireProgram } from "../../support/prerequisites.js";
import { project } from "../../support/project.js";
import { connect, content, failureOf, firstOnPath, pathWithMounts, which } from "./fixtures.js";

describe.for(["dash", "bash", "busybox"])("with %s as sh", (name) => {
  /** A folder that has that `sh`, and BusyBox's sed with BusyBox. */
  function shellFolder(context) {
    requireProgram(context, name, name);
    return firstOnPath({ sh: which(name), ...(name === "busybox" && { sed: which(name) }) }).split(":")[0];
  }

  function onSmallDisk(context) {
    const TMPDIR = project().directory;
    const PATH = pathWithMounts(
      context,
      `mount -t tmpfs -o size=64k none ${TMPDIR}; PATH=${shellFolder(context)}:$PATH`,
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

  test("a limit on file size fails only a command that reaches it", async (context) => {
    const PATH = firstOnPath({ sh: ["ulimit -f 8", `PATH=${shellFolder(context)}:$PATH exec sh "$@"`] });
    const { host } = connect({ env: { PATH } });
    expect((await failureOf(host.shell("head -c 100000 /dev/zero; true"))).message).toContain("limit on file size");
    expect((await host.shell("echo small")).out).toBe("small\n");
  });

  test("writing to /dev/stderr by name loses nothing, and waits for no child", async (context) => {
    const { host, files } = connect({ env: { PATH: `${shellFolder(context)}:${process.env.PATH}` } });
    const child = "mkfifo go said; { read x <go; echo late; echo >said; } &";
    const result = await host.shell(`echo a; echo b >/dev/stderr; printf c; ${child} exit 3`);
    expect(result).toEqual({ rc: 3, out: "a\nb\nc", err: "" });
    expect([(await host.shell("echo >go; read x <said; echo own")).out, files.has("go")]).toEqual(["own\n", true]);
    expect(await host.run(["sh", "-c", "echo a >/dev/stdout; printf '\\0' >&2"])).toEqual({
      rc: 0,
      out: "a\n",
      err: "\0",
    });
  });
});

test("output that cannot be read back is not taken for none", async () => {
  const { host } = connect({ env: { PATH: firstOnPath({ head: ["exit 1"] }) } });
  expect((await failureOf(host.run(["echo", "a"]))).message).toContain("could not be read back");
});

test("an os-release that cannot be read is not taken for none", async (context) => {
  const { made, apply } = await onHost(context, "local", { env: binFirst });
  wrap(made, { cat: "echo denied >&2; exit 1" });
  expect(await apply("- !facts {}")).toMatchObject(failure("cannot read os-release.\ndenied"));
});
