import { expect, test } from "vitest";
import { requireProgram } from "../../support/prerequisites.js";
import { connect, failureOf, firstOnPath, which } from "./fixtures.js";

/** A folder that has the shell `name` as `sh`, and BusyBox's sed with BusyBox. */
export function shellFolder(context, name) {
  requireProgram(context, name, name);
  return firstOnPath({ sh: which(name), ...(name === "busybox" && { sed: which(name) }) }).split(":")[0];
}

export function outputCases(name) {
  test("a limit on file size fails only a command that reaches it", async (context) => {
    const PATH = firstOnPath({ sh: ["ulimit -f 8", `PATH=${shellFolder(context, name)}:$PATH exec sh "$@"`] });
    const { host } = connect({ env: { PATH } });
    expect((await failureOf(host.shell("head -c 100000 /dev/zero; true"))).message).toContain("limit on file size");
    expect((await host.shell("echo small")).out).toBe("small\n");
  });

  test("writing to /dev/stderr by name loses nothing, and waits for no child", async (context) => {
    const { host, files } = connect({ env: { PATH: `${shellFolder(context, name)}:${process.env.PATH}` } });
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
}
