import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { machine, type, userInfo } from "node:os";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { content, eventually, failureOf, isRunning, pidsIn, sha256, which } from "./fixtures.js";

const awkward = fc.oneof(
  fc.constantFrom(..."'\"\\$`!*?[](){}<>|&;#~%=- \t\n\r\x01\x7f\x81é", "$(id)", "\\n", "\\c", "%s", "'\\''"),
  fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
);
const anyText = fc.string({ unit: awkward, maxLength: 24 });
const anyWord = anyText.map((text) => text.replaceAll("\0", ""));
const anyName = anyWord.filter((name) => !name.includes("/") && !/^\.{0,2}$/.test(name));
const SEEDED = { seed: 6, numRuns: Number(process.env.RUNS ?? 20) };

/** What every host must do. `open(context)` connects to one. */
export function hostCases(open) {
  test("stat describes files, folders and links, and hashes only at the given size", async (context) => {
    const { host, files } = await open(context);
    files.write({ file: "hello" });
    chmodSync(files.path("file"), 0o4750);
    symlinkSync("file", files.path("link"));
    symlinkSync("nowhere", files.path("broken"));
    const { uid, gid, username } = userInfo();
    const file = { type: "file", mode: 0o4750, size: 5, uid, gid, owner: username, group: expect.any(String) };
    expect(await host.system()).toEqual({ kernel: type(), architecture: machine() });
    expect(await host.stat(files.path("file"), 4)).toEqual(file);
    expect(await host.stat(files.path("file"), 5)).toEqual({ ...file, sha256: sha256("hello") });
    expect(await host.stat(files.path("link"), 5)).toMatchObject({
      type: "link",
      followed: { ...file, sha256: sha256("hello") },
    });
    const broken = await host.stat(files.path("broken"));
    expect([broken.type, broken.followed]).toEqual(["link", undefined]);
    expect(await host.stat(files.directory, statSync(files.directory).size)).toMatchObject({ type: "directory" });
    expect(await host.stat("/dev/null", 0)).toMatchObject({ type: "other" });
    expect([await host.stat(files.path("absent")), await host.stat(files.path("file/below"))]).toEqual([null, null]);
  });

  test("any file name and any bytes arrive, and come back", async (context) => {
    const { host, files } = await open(context);
    const property = fc.asyncProperty(anyName, fc.uint8Array({ maxLength: 3000, size: "max" }), async (name, bytes) => {
      await host.write(files.path(name), content(bytes), {});
      expect(files.bytes(name).equals(bytes)).toBe(true);
      expect((await host.read(files.path(name))).equals(bytes)).toBe(true);
      expect((await host.stat(files.path(name), bytes.length)).sha256).toBe(sha256(bytes));
    });
    const examples = ["a b (1) 'é'", "n".repeat(255)].map((name) => [name, new Uint8Array()]);
    await fc.assert(property, { ...SEEDED, examples });
    const large = randomBytes(3_000_000);
    await host.write(files.path("large"), content(large), {});
    expect(sha256(await host.read(files.path("large")))).toBe(sha256(large));
    expect(readdirSync(files.directory).filter((name) => name.startsWith(".kombustion"))).toEqual([]);
  });

  test("any argument, variable and input reaches a program as it is", async (context) => {
    const { host } = await open(context);
    const property = fc.asyncProperty(anyWord, anyWord, anyText, async (word, value, input) => {
      const result = await host.run(["sh", "-c", 'printf "%s|%s" "$1" "$V" >&2; cat', "sh", word], {
        env: { V: value },
        input,
      });
      expect(result).toEqual({ rc: 0, out: input, err: `${word}|${value}` });
    });
    await fc.assert(property, { ...SEEDED, examples: [["", "", "a\x001\\0\n\n"]] });
    expect(await host.run(["no-such-program"])).toMatchObject({ rc: 127, err: expect.stringContaining("not found") });
    expect((await host.run(["sh", "-c", 'echo "$LC_ALL $PATH"'])).out).toMatch(/^C .*:\/usr\/sbin:\/sbin\n$/);
  });

  test("no script upsets the connection", async (context) => {
    const { host } = await open(context);
    const shellPid = (await host.shell("echo $PPID")).out;
    const cases = [
      ["echo a; echo b >&2; printf ' {{ c }}\\r\\n\\n'", 0, "a\nb\n {{ c }}\r\n\n"],
      ["exit 3", 3, ""],
      ["cat", 0, ""],
      ["", 0, ""],
      ["echo 'open", 2, expect.stringMatching(/quot|EOF/)],
      ["if then", 2, expect.stringMatching(/syntax error/i)],
      ["if true; then echo $LANG; fi # comment", 0, "C\n"],
      ["for i in 1 2; do echo $i; done", 0, "1\n2\n"],
      ["(cd /; umask 0; X=1; exec >&-)", 0, ""],
      ["sleep 0 & wait; test -t 1", 1, ""],
      ["kill -INT $$; echo ignored", 130, ""],
      ["kill 0", 143, ""],
      [`x='${"x".repeat(1_000_000)}'; echo \${#x}`, 0, "1000000\n"],
    ];
    for (const [script, rc, out] of cases)
      expect(await host.shell(script), script.slice(0, 50)).toEqual({ rc, out, err: "" });
    expect((await host.shell("echo $PPID")).out).toBe(shellPid);
  });

  test("a background child neither holds up its task nor speaks in a later one, and outlives the play", async (context) => {
    const { host, hostWith, files, clock, connections } = await open(context);
    const cd = `cd ${files.directory}`;
    await host.shell(
      `${cd}; mkfifo go said; { read x <go; echo late; echo >said; } & ${which("nohup")} sleep 60 & echo $! >pid`,
    );
    const [pid] = await pidsIn(files.path("pid"), 1);
    onTestFinished(() => process.kill(pid));
    expect((await host.shell(`${cd}; echo >go; read x <said; echo own`)).out).toBe("own\n");
    const failed = failureOf(hostWith({ timeoutSeconds: 3600 }).shell(`${cd}; echo $$ >waiting; sleep 60`));
    await pidsIn(files.path("waiting"), 1);
    clock.expire(3_600_000);
    expect((await failed).code).toBe("task-timeout");
    await connections.close();
    expect(isRunning(pid)).toBe(true);
  });

  test("stopping a task kills its whole tree: orphans, other sessions and those that ignore TERM", async (context) => {
    const { host, files, connections } = await open(context);
    const failed = failureOf(
      host.shell(`cd ${files.directory}
        (sleep 60 & echo $! >>pids)
        setsid sleep 60 & echo $! >>pids
        sh -c 'trap "" TERM; echo $$ >>pids; exec sleep 60' &
        echo $$ >>pids; wait; touch went-on`),
    );
    const pids = await pidsIn(files.path("pids"), 4);
    await connections.abort();
    expect((await failed).code).toBe("interrupted");
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
    expect(files.has("went-on")).toBe(false);
  });

  test("a write keeps the mode, replaces a link, and refuses what is not a file", async (context) => {
    const { host, files } = await open(context);
    const write = (name, options = {}) => host.write(files.path(name), content("new"), options);
    const mode = (name) => lstatSync(files.path(name)).mode & 0o7777;
    files.write({ kept: "old", given: "old", linked: "old" });
    chmodSync(files.path("kept"), 0o2751);
    symlinkSync("linked", files.path("link"));
    mkdirSync(files.path("folder"));
    symlinkSync("folder", files.path("to-folder"));
    execFileSync("mkfifo", [files.path("pipe")]);
    await Promise.all([write("kept"), write("given", { mode: 0o40 }), write("link"), write("fresh")]);
    const usual = 0o666 & ~Number.parseInt((await host.shell("umask")).out, 8);
    expect(["kept", "given", "link", "fresh"].map(mode)).toEqual([0o2751, 0o40, usual, usual]);
    expect(["kept", "link", "linked"].map((name) => files.read(name))).toEqual(["new", "new", "old"]);

    const before = readdirSync(files.directory, { recursive: true });
    for (const [name, options, message] of [
      ["folder", {}, "the destination is a directory"],
      ["to-folder", {}, "the destination is a directory"],
      ["pipe", {}, "the destination is not a regular file"],
      ["absent/file", {}, "the destination's directory does not exist"],
      ["linked", { owner: "no-such-user" }, "cannot set the file's owner and group"],
    ]) {
      expect((await failureOf(write(name, options))).message).toBe(message);
    }
    expect([readdirSync(files.directory, { recursive: true }), files.read("linked")]).toEqual([before, "old"]);

    const { ino } = statSync(files.path("linked"));
    await write("linked", { inPlace: true, mode: 0o600 });
    expect([statSync(files.path("linked")).ino, mode("linked"), files.read("linked")]).toEqual([ino, 0o600, "new"]);
  });

  test("read refuses what is missing, endless or too large", async (context) => {
    const { host, files } = await open(context);
    files.write({ large: "" });
    truncateSync(files.path("large"), 16 * 1024 * 1024 + 1);
    expect((await failureOf(host.read(files.path("absent")))).message).toBe("the file to read does not exist");
    expect((await failureOf(host.read("/dev/zero"))).message).toBe("the path to read is not a regular file");
    expect((await failureOf(host.read(files.path("large")))).message).toContain("16 MB");
  });

  test("an uploaded program runs on its input in a private folder, which is then removed", async (context) => {
    const { host, home } = await open(context);
    const before = readdirSync(home);
    const program = content('#!/bin/sh\ncat; ls -ld "${0%/*}" >&2; exit 4');
    const result = await host.runProgram(program, '{"a": "\\n"}');
    expect(result).toEqual({ rc: 4, out: '{"a": "\\n"}', err: expect.stringMatching(`^drwx------.* ${home}/`) });
    expect(readdirSync(home)).toEqual(before);
  });
}
