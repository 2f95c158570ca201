import { mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { requireProgram } from "../../support/prerequisites.js";
import { project } from "../../support/project.js";
import {
  connect,
  content,
  eventually,
  failureOf,
  firstOnPath,
  isRunning,
  pathWithMounts,
  pidsIn,
  programs,
  sha256,
  which,
} from "./fixtures.js";

const TOOLS = "sh stat uname head cat wc rm mv mkdir rmdir ls dd chmod chown sleep ps".split(" ");
const only = (names, more = {}) =>
  programs({ ...Object.fromEntries(names.map((name) => [name, which(name)])), ...more });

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

  test("that floods the controller is cut off", async () => {
    const { host } = connect({ env: { PATH: firstOnPath({ sh: ["exec cat /dev/zero"] }) } });
    expect((await failureOf(host.stat("/"))).message).toContain("far more than it was asked for");
  });
});

describe("a write that fails leaves the old file and no litter", () => {
  const payload = content("touch ran\n".repeat(50_000));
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
    async function* chunks() {
      yield bytes.subarray(0, 1000);
      await new Promise(() => {});
    }
    expect(await attempt({ chunks }, { access: { timeoutSeconds: 0.2 } })).toContain("timed out");
  });

  test("when the host stops reading early, and the rest is not run", async () => {
    const head = [`[ $# = 2 ] && exec ${which("head")} -c 10`, `exec ${which("head")} "$@"`];
    expect(await attempt({}, { env: { PATH: firstOnPath({ head }) } })).toContain("does not match");
  });

  test("when the host cannot hash", async () => {
    expect(await attempt({}, { env: { PATH: only(TOOLS) } })).toContain("no program to verify");
  });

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
  // Takes the options of BSD's stat, and refuses GNU's.
  const BSD_STAT = [
    '[ "$1" = -f ] || { echo "stat: illegal option" >&2; exit 1; }',
    "format=$(echo $2 | sed 's/%Xp/%f/; s/%z/%s/; s/%Su/%U/; s/%Sg/%G/'); shift 2",
    `if [ "$1" = -L ] && [ ! -e "$2" ]; then shift; fi`,
    `exec ${which("stat")} -c "$format" "$@"`,
  ];

  test.for([
    ["shasum", "perl"],
    ["openssl", "openssl"],
  ])("a BSD stat and %s will do", async ([hasher, debianPackage], context) => {
    requireProgram(context, hasher, debianPackage);
    const { host, files } = connect({ env: { PATH: only([...TOOLS, "sed", hasher], { stat: BSD_STAT }) } });
    symlinkSync("nowhere", files.path("broken"));
    expect(await host.stat("broken")).not.toHaveProperty("followed");
    await host.write("file", content("old"), { mode: 0o604 });
    await host.write("file", content("new"), {});
    expect(await host.stat("file", 3)).toMatchObject({ type: "file", mode: 0o604, sha256: sha256("new") });
  });

  test("without setsid and /proc, ps finds what to kill", async (context) => {
    const { directory: proc } = project();
    // ps has the real /proc to itself.
    const tools = only(TOOLS, {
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
