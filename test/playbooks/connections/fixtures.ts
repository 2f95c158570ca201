import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { systemClock } from "../../../src/host/clock.js";
import { Connections } from "../../../src/playbooks/connections/connections.js";
import { lacking } from "../../support/prerequisites.js";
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

/** Connections to one target, local or on `sshd`, and a scratch folder. `host` makes each call a task of its own. */
export function connect({ sshd, ssh = {}, env = {}, access = {}, ...settings } = {}) {
  const files = project();
  chmodSync(files.base, 0o755);
  const connections = new Connections({
    env: { PATH: process.env.PATH, HOME: files.home, ...env },
    clock: systemClock,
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
  return { files, connections, use, hostWith, host: hostWith(), home: sshd?.home ?? files.home };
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

/** A zombie does not count. */
export const isRunning = (pid) =>
  /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)]).stdout.toString());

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
