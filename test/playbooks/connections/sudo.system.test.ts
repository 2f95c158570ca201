import { chmodSync, chownSync, readdirSync, statSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { ALICE, BOB, PASSWORD, sshdWithAccounts } from "./accounts.js";
import { connect, content, eventually, failureOf, isRunning, pidsIn } from "./fixtures.js";
import { template } from "./sudo.fixtures.js";

describe("with the real sudo", () => {
  const sshd = sshdWithAccounts();
  const as = async (context, user, settings = {}) => connect({ sshd: await sshd(context), ssh: { user }, ...settings });
  const ROOT = { sudo: { user: "root" } };

  test("a whole list is elevated, one shell serves task after task, and users can alternate", async (context) => {
    const sudoPassword = vi.fn();
    const { host, hostWith } = await as(context, "alice", { sudoPassword });
    const who = "true; true | id -un; echo $PPID";
    const first = (await hostWith(ROOT).shell(who)).out;
    expect([first, (await hostWith(ROOT).shell(who)).out]).toEqual([expect.stringMatching(/^root\n/), first]);
    expect((await hostWith({ sudo: { user: "bob" } }).shell("id -un; echo $HOME")).out).toBe("bob\n/home/bob\n");
    expect((await host.shell("id -un")).out).toBe("alice\n");
    expect(sudoPassword).not.toHaveBeenCalled();
  });

  test("one ordinary user writes and runs as another, with nothing handed over", async (context) => {
    const { host, hostWith, files } = await as(context, "alice");
    const bob = hostWith({ sudo: { user: "bob" } });
    chownSync(files.directory, BOB, BOB);
    chmodSync(files.directory, 0o700);
    await bob.write(files.path("file"), content("his"), {});
    expect([files.read("file"), statSync(files.path("file")).uid]).toEqual(["his", BOB]);
    expect((await bob.runProgram(content("#!/bin/sh\nid -un; cat"), "in")).out).toBe("bob\nin");
    const denied = { detail: expect.stringContaining("Permission denied"), hint: expect.stringContaining("sudo") };
    expect(await failureOf(host.stat(files.path("absent")))).toMatchObject(denied);
    expect(await failureOf(host.read(files.path("file")))).toMatchObject(denied);
    expect(await failureOf(host.write(files.path("file"), content("hers"), {}))).toMatchObject(denied);
    expect(await failureOf(host.write(files.path("below/file"), content("hers"), {}))).toMatchObject(denied);
  });

  test("a write keeps the owner and the setuid bit, or changes nothing if it cannot", async (context) => {
    const { host, hostWith, files } = await as(context, "alice");
    const path = files.write({ file: "old" }).path("file");
    chownSync(files.directory, ALICE, ALICE);
    chownSync(path, BOB, 54_321);
    chmodSync(path, 0o4750);
    expect((await failureOf(host.stat(path, 3))).message).toBe("cannot read the file to compare it");
    expect(await failureOf(host.write(path, content("new"), {}))).toMatchObject({
      message: "cannot set the file's owner and group",
      detail: expect.stringContaining(path),
    });
    expect([files.read("file"), readdirSync(files.directory)]).toEqual(["old", ["file"]]);
    await hostWith(ROOT).write(path, content("new"), {});
    expect(await host.stat(path)).toMatchObject({ owner: "bob", group: "54321", mode: 0o4750 });
    await hostWith(ROOT).write(path, content("newer"), { group: "alice" });
    expect(await host.stat(path)).toMatchObject({ owner: "bob", group: "alice", mode: 0o4750 });
    await hostWith(ROOT).write(path, content("newest"), { owner: String(ALICE), inPlace: true });
    expect(await host.stat(path)).toMatchObject({ owner: "alice", group: "alice", mode: 0o4750, size: 6 });
  });

  test("a time-out kills root's processes, though the login user could not", async (context) => {
    const { hostWith, files, clock } = await as(context, "alice");
    await hostWith(ROOT).stat("/");
    const script = `cd ${files.directory}; (sleep 60 & echo $! >>pids); echo $$ >>pids; sleep 60`;
    const failed = failureOf(hostWith({ ...ROOT, timeoutSeconds: 3600 }).shell(script));
    const pids = await pidsIn(files.path("pids"), 2);
    clock.expire(3_600_000);
    expect((await failed).code).toBe("task-timeout");
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
    expect((await hostWith(ROOT).shell("id -un")).out).toBe("root\n");
  });

  test("a password is asked for when sudo wants it, and reaches nothing else", async (context) => {
    const sudoPassword = vi.fn(async () => PASSWORD);
    const { hostWith } = await as(context, "bob", { sudoPassword });
    const { out } = await hostWith(ROOT).shell("id -un; cat; env; set; ps -A -ww -o args=");
    expect(out).toMatch(/^root\n/);
    expect(out).not.toContain(PASSWORD);
    await hostWith(ROOT).stat("/");
    expect(sudoPassword).toHaveBeenCalledOnce();
  });

  test.for([
    ["no password", "bob", undefined, "root", "sudo needs a password", "--ask-sudo-password"],
    ["a wrong password", "bob", "not it", "root", "the sudo password is wrong", "KOMBUSTION_SUDO_PASSWORD"],
    ["a password of two lines", "bob", "a\nid", "root", "must be one line", "--ask-sudo-password"],
    ["a user that sudoers does not allow", "bob", PASSWORD, "alice", "not allowed to execute", "must be allowed"],
    ["an unknown user", "alice", undefined, "no one'; id", "unknown user no one'; id", "Create the user"],
  ])("%s fails, and the host stays usable", async ([, login, password, user, message, hint], context) => {
    const { host, hostWith } = await as(context, login, { sudoPassword: async () => password });
    expect(await failureOf(hostWith({ sudo: { user } }).stat("/"))).toMatchObject({
      code: "sudo",
      message: expect.stringContaining(message),
      hint: expect.stringContaining(hint),
    });
    expect((await host.shell("id -un")).out).toBe(`${login}\n`);
  });

  test.for([
    ["alice", "/usr/bin/sudo -u '{{jet_sudo_user}}' {{jet_command}}"],
    ["alice", 'sudo -u "{{jet_sudo_user}}" sh -c "{{jet_command}}" 2>&1 | cat'],
    ["alice", "sudo -i -u {{jet_sudo_user}} {{jet_command}}"],
    ["root", "su {{jet_sudo_user}} -c '{{jet_command}}'"],
    ["alice", "su {{jet_sudo_user}} -c '{{jet_command}}'"],
    ["bob", "sudo -S sudo -u {{jet_sudo_user}} {{jet_command}}"],
  ])("%s runs and writes through %s", async ([login, text], context) => {
    const { host, hostWith } = await as(context, login, { sudoPassword: async () => PASSWORD });
    const bob = hostWith({ sudo: { user: "bob", template: template(text) } });
    await bob.write("/home/bob/file", content(text), {});
    expect((await bob.shell("id -un; cat /home/bob/file")).out).toBe(`bob\n${text}`);
    expect((await host.shell("id -un")).out).toBe(`${login}\n`);
  });

  test.for([
    ["bob", "sudo {{jet_command}}", "Add -S"],
    ["alice", "echo hunter2 | sudo -S {{jet_command}}", "Do not pipe a password"],
    ["alice", "no-such-doas {{jet_command}}", "Install it"],
  ])("%s cannot use %s, and is told why", async ([login, text, hint], context) => {
    const { hostWith } = await as(context, login);
    const failed = await failureOf(hostWith({ sudo: { user: "root", template: template(text) } }).stat("/"));
    expect(failed).toMatchObject({ code: "sudo", hint: expect.stringContaining(hint) });
    expect(failed.message).not.toContain("hunter2");
  });
});
