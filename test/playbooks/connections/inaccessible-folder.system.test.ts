import { chmodSync, chownSync, existsSync, mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { failure, IGNORE_ERRORS, sh, task } from "../../support/alternate-root.js";
import { onHost } from "../../support/playbooks.js";
import { requireProgram, requireRoot } from "../../support/prerequisites.js";
import { project } from "../../support/project.js";
import { startSshd } from "../../support/sshd.js";
import { BOB, sshdWithAccounts } from "./accounts.js";
import { connect, content, failureOf } from "./fixtures.js";

const sshd = sshdWithAccounts({ env: { HOME: "/home/alice" } });

test("under sudo from a private home, commands work and no relative path leads anywhere", async (context) => {
  const { host, hostWith, files } = connect({ sshd: await sshd(context), ssh: { user: "alice" } });
  const bob = hostWith({ sudo: { user: "bob" } });
  chownSync(files.directory, BOB, BOB);
  expect(await bob.shell(`find ${files.directory}`)).toMatchObject({ rc: 0, out: `${files.directory}\n` });
  for (const call of [
    () => bob.stat("tmp"),
    () => bob.read("etc/passwd"),
    () => bob.write("file", content(""), {}),
    () => bob.run(["bin/true"]),
  ])
    expect((await failureOf(call())).message).toBe(
      "the path is relative to /home/alice, which the task's user cannot enter",
    );
  for (const script of ["touch file", "touch ../file", "touch ../../file", "ls ../bob", "ls ../../etc"])
    expect((await bob.shell(script)).rc, script).not.toBe(0);
  expect((await bob.shell("ls -A")).out).toBe("");

  const [standIn] = (await bob.shell("pwd")).out.split("/home/alice");
  expect(existsSync(standIn)).toBe(true);
  expect([(await host.shell("pwd")).out, existsSync(standIn)]).toEqual(["/home/alice\n", false]);
  expect((await hostWith({ sudo: { user: "root" } }).shell("pwd")).out).toBe("/home/alice\n");
});

test("a login with no home does not work in another folder", async (context) => {
  const HOME = project().path("absent");
  const { host } = connect({ sshd: await startSshd(context, { env: { HOME } }) });
  expect((await failureOf(host.stat("etc"))).message).toContain(`relative to ${HOME}`);
  expect((await host.shell("ls -A")).out).toBe("");
});

test("a playbook in a private folder converges as another user", async (context) => {
  requireRoot(context);
  requireProgram(context, "setpriv", "util-linux");
  requireProgram(context, "git", "git");
  const { made, run } = await onHost(context, "local", { env: ({ base }) => ({ HOME: `${base}/open` }) });
  const open = `${made.base}/open`;
  mkdirSync(open);
  sh(
    made,
    `cd ${open}; git init -b main upstream; git -C upstream -c user.name=a -c user.email=a commit --allow-empty -m one`,
  );
  sh(made, `chown -R ${BOB}:${BOB} ${open}`);
  chmodSync(made.base, 0o755);
  chmodSync(made.directory, 0o700);
  const more = `sudo: "${BOB}"\nsudo_template: "setpriv --reuid {{jet_sudo_user}} --regid ${BOB} --clear-groups {{jet_command}}"`;
  const attributes = { mode: "0o750" };
  const tasks =
    task("git", { repo: `${open}/upstream`, path: `${open}/site`, attributes }) +
    task("directory", { path: `${open}/site`, recurse: true, attributes }) +
    task("file", { path: "relative", remove: true, ...IGNORE_ERRORS }) +
    task("git", { repo: "upstream", path: `${open}/other`, ...IGNORE_ERRORS });
  await run("apply", tasks, { more });
  const refused = failure(`relative to ${made.directory}`);
  const matched = { status: "matched" };
  expect((await run("apply", tasks, { more })).results).toMatchObject([matched, matched, refused, refused]);
});
