import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { Connections } from "../../../src/playbooks/connections/connections.js";
import { TestClock } from "../../support/clock.js";
import { lacking, requireProgram } from "../../support/prerequisites.js";
import { project } from "../../support/project.js";

export const isRoot = process.getuid() === 0;
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export function content(text) {
  const bytes = Buffer.from(text);
  return { size: bytes.length, sha256: sha256(bytes), chunks: () => [bytes] };
}

export const which = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

/** A folder for PATH. Each program is a path to link to, or a script's lines. */
export function programs(entries) {
  const folder = project().path("bin");
  mkdirSync(folder);
  for (const [name, source] of Object.entries(entries)) {
    if (Array.isArray(source)) writeFileSync(join(folder, name), `#!/bin/sh\n${source.join("\n")}\n`, { mode: 0o755 });
    else symlinkSync(source, join(folder, name));
  }
  return folder;
}

export const firstOnPath = (entries) => `${programs(entries)}:${process.env.PATH}`;

/** A PATH with nothing but BusyBox's programs, less those in `omitted`. */
export function busyBoxPath(context, omitted = []) {
  requireProgram(context, "busybox", "busybox");
  const applets = execFileSync("busybox", ["--list"], { encoding: "utf8" }).trim().split("\n");
  const busybox = which("busybox");
  return programs(Object.fromEntries(applets.filter((name) => !omitted.includes(name)).map((name) => [name, busybox])));
}

/** A PATH with only these of the machine's programs, and the entries of `more`. */
export const pathOf = (names, more = {}) =>
  programs({ ...Object.fromEntries(names.map((name) => [name, which(name)])), ...more });

/** Connections to one target, local or on `sshd`, and a scratch folder. `host` makes each call a task of its own. */
export function connect({ sshd, ssh = {}, env = {}, access = {}, clock = new TestClock(), ...settings } = {}) {
  const files = project();
  chmodSync(files.base, 0o755);
  const connections = new Connections({
    env: { PATH: process.env.PATH, HOME: files.home, ...env },
    clock,
    directory: files.directory,
    sshConfig: sshd?.sshConfig,
    ...settings,
  });
  onTestFinished(() => connections.abort());
  const target = { name: "web1", ssh: sshd && { hostname: "web1", ...ssh } };
  const use = (work, more = {}, name = "web1") =>
    connections.use({ ...target, name }, { directory: files.directory, ...access, ...more }, work);
  const hostWith = (more, name) =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            use((host) => host[method](...args), more, name),
      },
    );
  return { files, clock, connections, use, hostWith, host: hostWith(), home: sshd?.home ?? files.home };
}

/** A refusal's or a diagnostic's fields. */
export async function failureOf(promise) {
  const error = await promise.then(
    (value) => expect.unreachable(`succeeded with ${JSON.stringify(value)}`),
    (thrown) => thrown,
  );
  return error.diagnostics?.[0] ?? { message: error.message, ...error.more };
}

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** Ends the time that a closing connection gets to exit by itself, after which it is killed. */
export async function skipGracePeriod(clock) {
  await eventually(() => expect(clock.deadlines).toContain(3000));
  clock.expire(3300);
}

/** The machine's processes, less the zombies. `ps` is used only where there is no /proc, since Linux may lack it. */
export function processes() {
  if (!existsSync("/proc/self/stat")) {
    const listing = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" });
    const rows = listing.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)/gm);
    return Array.from(rows, ([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command }));
  }
  return readdirSync("/proc").flatMap((pid) => {
    if (!/^\d+$/.test(pid)) return [];
    try {
      const [state, parent] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
      return state === "Z" ? [] : { pid: Number(pid), parent: Number(parent), command };
    } catch {
      // The process has exited in the meantime.
      return [];
    }
  });
}

export const isRunning = (pid) => processes().some((one) => one.pid === Number(pid));

export const childrenOf = (pid) => processes().flatMap((one) => (one.parent === Number(pid) ? one.pid : []));

/** Waits until a command has written this many process ids to a file, one on each line. */
export function pidsIn(path, count) {
  return eventually(() => {
    const pids = readFileSync(path, "utf8").split("\n").slice(0, -1).map(Number);
    expect(pids).toHaveLength(count);
    return pids;
  });
}

/** A PATH whose `sh` runs `setup` in a mount namespace of its own, once for each connection. */
export function pathWithMounts(context, setup) {
  const flags = isRoot ? "-m" : "-Urm";
  if (spawnSync("unshare", [flags, "true"]).status !== 0)
    lacking(context, "mount namespaces", "run on Linux, as root or with user namespaces allowed");
  return firstOnPath({ sh: [`PATH=\${PATH#*:} exec unshare ${flags} sh -ec '${setup}; exec sh'`] });
}
