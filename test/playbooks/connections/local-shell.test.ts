import { mkdirSync, readdirSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { TestClock } from "../../support/clock.js";
import { connect, content, failureOf, firstOnPath, pathOf, sha256, which } from "./fixtures.js";
import { bsdCases, payload, TOOLS } from "./local-shell.cases.js";

describe("the local shell", () => {
  test("takes relative paths from the task's directory, and as nothing but paths", async () => {
    const { host, hostWith, files } = connect();
    mkdirSync(files.path("~"));
    for (const name of ["-rf", "-", "~/a", "!"]) {
      await host.write(name, content(name), {});
      expect([files.read(name), String(await host.read(name)), (await host.stat(name)).size]).toEqual([
        name,
        name,
        name.length,
      ]);
    }
    expect(await hostWith({ directory: files.home }).stat("-rf")).toBeNull();
    expect((await failureOf(hostWith({ directory: files.path("absent") }).stat("/"))).message).toContain(
      "working directory",
    );
  });

  test("refuses what it cannot pass on, and carries on", async () => {
    const { host } = connect();
    for (const [call, message] of [
      [() => host.stat(""), "empty"],
      [() => host.read("a\0b"), "NUL"],
      [() => host.write("new/", content(""), {}), "directory"],
      [() => host.run([]), "program's name"],
      [() => host.run(["true"], { env: { "A;B": "" } }), "invalid name"],
      [() => host.shell("head -c 16777217 /dev/zero"), "16 MB"],
      [() => host.run(["sh", "-c", "head -c 16777217 /dev/zero >&2"]), "16 MB"],
    ]) {
      expect((await failureOf(call())).message).toContain(message);
    }
    expect((await host.shell("head -c 16777216 /dev/zero")).out).toHaveLength(16_777_216);
  });

  test("gives a command the user's umask and locale, no spare descriptors, and no sudo password", async () => {
    const PATH = firstOnPath({ sh: ["umask 027", 'PATH=${PATH#*:} exec sh "$@"'] });
    const { host, files } = connect({ env: { PATH, LC_ALL: "POSIX", KOMBUSTION_SUDO_PASSWORD: "secret" } });
    const script =
      "umask; echo $LC_ALL$KOMBUSTION_SUDO_PASSWORD; for n in 3 4 5 6 9; do (: >&$n) 2>/dev/null && echo $n; done";
    expect((await host.shell(script)).out).toBe("0027\nPOSIX\n");
    await host.write("file", content(""), {});
    expect(statSync(files.path("file")).mode & 0o777).toBe(0o640);
  });

  test("that floods the controller is cut off", async () => {
    const { host } = connect({ env: { PATH: firstOnPath({ sh: ["exec cat /dev/zero"] }) } });
    expect((await failureOf(host.stat("/"))).message).toContain("far more than it was asked for");
  });
});

describe("a write that fails leaves the old file and no litter", () => {
  const [bytes] = payload.chunks();
  async function attempt(source, { access, ...settings } = {}) {
    const { host, hostWith, files } = connect(settings);
    files.write({ file: "old" });
    const failed = await failureOf(hostWith(access).write("file", { ...payload, ...source }, {}));
    expect(String(await host.read("file"))).toBe("old");
    expect(readdirSync(files.directory)).toEqual(["file"]);
    return failed.message;
  }

  test.for([
    ["has other bytes", { sha256: sha256("other") }, "does not match"],
    ["shrank", { chunks: () => [bytes.subarray(1)] }, "changed while"],
    ["grew", { chunks: () => [bytes, bytes] }, "changed while"],
    ["cannot be read", { chunks: () => expect.unreachable("disk error") }, "disk error"],
  ])("when the source %s", async ([, source, message]) => {
    expect(await attempt(source)).toContain(message);
  });

  test("when the time is up", async () => {
    const clock = new TestClock();
    async function* chunks() {
      yield bytes.subarray(0, 1000);
      clock.expire(3_600_000);
      await new Promise(() => {});
    }
    expect(await attempt({ chunks }, { clock, access: { timeoutSeconds: 3600 } })).toContain("timed out");
  });

  test("when the host stops reading early, and the rest is not run", async () => {
    const head = [`[ $# = 2 ] && exec ${which("head")} -c 10`, `exec ${which("head")} "$@"`];
    expect(await attempt({}, { env: { PATH: firstOnPath({ head }) } })).toContain("does not match");
  });

  test("when the host cannot hash", async () => {
    expect(await attempt({}, { env: { PATH: pathOf(TOOLS) } })).toContain("no program to verify");
  });
});

describe("other systems", () => {
  bsdCases("shasum", "perl");
});
