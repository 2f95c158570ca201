import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { lacking, requireRoot } from "./prerequisites.js";

/** For `onHost`: the host finds the project's `bin` before the machine's own programs. */
export const binFirst = (made) => ({ PATH: `${made.path("bin")}${delimiter}${process.env.PATH}` });

/** One task, as a YAML list. */
export const task = (tag, keys) => `- !${tag} ${JSON.stringify(keys)}\n`;

export const echo = (msg, keys = {}) => task("echo", { msg, ...keys });

/** Keys with which the tasks after a failed one still run. */
export const IGNORE_ERRORS = { and: { ignore_errors: true } };

/** For `toMatchObject`: a result that failed with this text. */
export const failure = (text) => ({ status: "failed", message: expect.stringContaining(text) });

/** Runs shell text in the project, with its `bin` first, and gives the output. It must succeed. */
export function sh(made, script) {
  const env = { ...made.env, ...binFirst(made), LC_ALL: "C" };
  const { status, stdout, stderr } = spawnSync("sh", ["-ec", script], { cwd: made.directory, env, encoding: "utf8" });
  if (status !== 0) throw new Error(`${script}\nexited with ${status}:\n${stdout}${stderr}`);
  return stdout.trim();
}

/** Puts shell scripts in `bin`. Each has the project in `$project`, and the program that it hides in `$real`. */
export function wrap(made, scripts) {
  for (const [name, script] of Object.entries(scripts)) {
    const real = process.env.PATH.split(delimiter)
      .map((folder) => join(folder, name))
      .find(existsSync);
    made.write({ [`bin/${name}`]: `#!/bin/sh\nproject='${made.directory}' real='${real ?? ""}'\n${script}\n` });
    chmodSync(made.path(`bin/${name}`), 0o755);
  }
}

/** Makes `programs` run in a mount namespace whose /etc, /home and /var are those under the project's `root`. */
export function isolate(context, made, programs) {
  requireRoot(context);
  if (spawnSync("unshare", ["--mount", "true"]).status !== 0) {
    lacking(context, "a mount namespace", "give the container CAP_SYS_ADMIN");
  }
  made.write({
    "root/etc/passwd": "root:x:0:0::/root:/bin/sh\nresident:x:1500:1500::/home/resident:/bin/sh\n",
    "root/etc/shadow": "root:*:1::::::\nresident:*:1::::::\n",
    "root/etc/group": "root:x:0:\nusers:x:100:\ncrontab:x:101:\nresident:x:1500:\n",
    "root/etc/gshadow": "root:*::\nusers:*::\ncrontab:*::\nresident:*::\n",
    "root/etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\ngshadow: files\n",
    "root/etc/login.defs": "UID_MIN 1000\nGID_MIN 1000\nUSERGROUPS_ENAB yes\nMAIL_DIR /var/mail\n",
    "root/etc/skel/.profile": "",
  });
  for (const folder of ["home", "var/mail", "var/spool/cron/crontabs"]) {
    mkdirSync(made.path(`root/${folder}`), { recursive: true });
  }
  const mounts = 'for top in etc home var; do mount -n --no-canonicalize --bind "$top" "/$top"; done';
  const script = `cd "$project/root" && exec unshare --mount sh -ec '${mounts}; exec "$@"' sh "$real" "$@"`;
  wrap(made, Object.fromEntries(programs.map((program) => [program, script])));
}

/** The mode, owner and content of all that is below `folder`. */
export function tree(folder, ignored = /^$/) {
  const describe = (name) => {
    const path = join(folder, name);
    const found = lstatSync(path);
    const content = found.isFile() ? createHash("sha1").update(readFileSync(path)).digest("hex") : "";
    return `${name} ${found.mode} ${found.uid}:${found.gid} ${found.isSymbolicLink() ? readlinkSync(path) : content}`;
  };
  const below = (name) =>
    readdirSync(join(folder, name), { withFileTypes: true }).flatMap((entry) => {
      const child = join(name, entry.name);
      return [child, ...(entry.isDirectory() ? below(child) : [])];
    });
  return below(".")
    .filter((name) => !ignored.test(name))
    .sort()
    .map(describe);
}
