import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, failureOf, pidsIn, processes } from "./fixtures.js";

/** Runs until there is a file `go`, and prints before it ends. Removing its folder ends it too. */
export const slow = (folder) => `cd ${folder}; echo $$ >>pids
until [ -e go ]; do [ -e pids ] || exit; sleep 0.05; done; echo out && echo err >&2 && touch finished`;

export const LEFT = "was left running on the host";

export const HOUR = 3600;

/** Starts `slow` as a program that must finish, on a host that `connect` gave. */
export async function startSlow(connected, access) {
  const { hostWith, files } = connected;
  chmodSync(files.directory, 0o777);
  await hostWith().stat("/");
  const failed = failureOf(hostWith(access).run(["sh", "-c", slow(files.directory)], { mustFinish: true }));
  await pidsIn(files.path("pids"), 1);
  const finishes = () => eventually(() => expect(files.write({ go: "" }).has("finished")).toBe(true));
  return { ...connected, failed, finishes };
}

export function interruptionCases(place, open) {
  test(`outlives an interruption ${place}`, async (context) => {
    const { connections, failed, finishes } = await startSlow(await open(context));
    await connections.abort();
    expect(await failed).toMatchObject({ code: "interrupted", message: expect.stringContaining(`sh ${LEFT}`) });
    await finishes();
  });
}

export function timeOutCases(place, open) {
  test(`outlives a time-out ${place}, and the next program waits`, async (context) => {
    const connected = await open(context);
    const loginShell = (await connected.hostWith({ sudo: undefined }).shell("echo $PPID")).out.trim();
    const { host, hostWith, files, clock, failed } = await startSlow(connected, { timeoutSeconds: HOUR });
    const timedOut = { code: "task-timeout", message: expect.stringContaining(LEFT) };
    clock.expire(HOUR * 1000);
    expect(await failed).toMatchObject(timedOut);

    const second = failureOf(hostWith({ timeoutSeconds: HOUR }).run(["touch", files.path("second")]));
    await waiterFor(loginShell);
    clock.expire(HOUR * 1000);
    expect(await second).toMatchObject(timedOut);
    expect((await host.shell("echo free")).out).toBe("free\n");
    const next = host.run(["ls", files.directory]);
    await waiterFor(loginShell);
    files.write({ go: "" });
    expect((await next).out).toBe("finished\ngo\npids\n");
  });
}

/** Resolves once a script on the host is waiting for the process `pid` to end. */
export const waiterFor = (pid) =>
  eventually(() =>
    expect(processes().some(({ command }) => new RegExp(`done sh ${pid} -?\\d+$`).test(command))).toBe(true),
  );
