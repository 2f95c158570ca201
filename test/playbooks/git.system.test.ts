import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure, sh, tree, wrap } from "../support/alternate-root.js";
import { requireProgram, requireRoot } from "../support/prerequisites.js";
import { CLONE, gitCases, withUpstream } from "./git.cases.js";

describe("git", () => {
  gitCases("ssh");

  test("attributes reach the whole clone, and what an update brings", async (context) => {
    requireRoot(context);
    const { made, within, commit, plan, converge } = await withUpstream(context, "local");
    const attributes = { owner: "54321", group: "54321", mode: "0o750" };
    const untouched = tree(made.path("upstream"));
    await converge({ attributes });
    expect(tree(made.path("upstream"))).toEqual(untouched);

    commit("upstream", "file", "two");
    within(CLONE, `printf '#!/bin/sh\\ntouch hooked' >.git/hooks/post-merge; chmod 750 .git/hooks/post-merge`);
    expect(await converge({ attributes })).toMatchObject({ fields: ["version", "owner", "group"] });
    expect(within(CLONE, "stat -c '%n %u %g %a' *")).toBe("file 54321 54321 750");
    expect(await plan({})).toMatchObject(failure("belongs to another user"));
  });

  test("a program that the clone's owner names in its settings is not run", async (context) => {
    requireRoot(context);
    const { made, commit, apply, content } = await withUpstream(context, "local");
    const attributes = { owner: "54321" };
    await apply({ attributes });
    commit("upstream", "file", "two");
    made.write({
      [`${CLONE}/.git/config`]: `${content(".git/config")}[filter "mark"]\nsmudge = touch ${made.path("ran")} && cat\n`,
      [`${CLONE}/.git/info/attributes`]: "* filter=mark\n",
    });
    expect(await apply({ attributes })).toMatchObject(failure("filter.mark.smudge"));
    expect(made.has("ran")).toBe(false);
    sh(made, "chown -R root work");
    expect([(await apply({ attributes: { owner: "root" } })).status, made.has("ran")]).toEqual(["modified", true]);
  });

  test("a new host key is recorded only by apply, and a changed one is refused", async (context) => {
    requireProgram(context, "sshd", "openssh-server");
    const { made, commit, plan, apply } = await withUpstream(context, "local");
    sh(made, "for key in host user other; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
    // The server runs on ssh's own pipes, and where sshd wants a folder under /run, in a /run of its own.
    const server = `"$real" -i -f /dev/null -h "$project/$(cat "$project/key")" -o StrictModes=no -o AuthorizedKeysFile="$project/user.pub"`;
    const ownRun = `unshare --mount sh -ec 'mount -n -t tmpfs none /run; mkdir -m 755 /run/sshd; exec "$@"' sh`;
    wrap(made, {
      sshd: `exec ${process.getuid() === 0 && !existsSync("/run/sshd") ? ownRun : ""} ${server}`,
      ssh: 'exec "$real" -F /dev/null "$@"',
    });
    made.write({ key: "host" });
    const ssh_options = {
      ProxyCommand: made.path("bin/sshd"),
      IdentityFile: made.path("user"),
      UserKnownHostsFile: made.path("known_hosts"),
    };
    const remote = { repo: `127.0.0.1:${made.path("upstream")}`, ssh_options };
    expect(await apply({ ...remote, accept_keys: false })).toMatchObject(failure("Host key verification failed"));
    await apply({});
    commit("upstream", "file", "two");
    expect(await plan(remote)).toMatchObject({ fields: ["repo", "version"] });
    expect(made.has("known_hosts")).toBe(false);
    expect(await apply(remote)).toMatchObject({ status: "modified" });
    expect(made.read("known_hosts")).toContain(made.read("host.pub").split(" ")[1]);
    made.write({ key: "other" });
    expect(await plan(remote)).toMatchObject(failure("HAS CHANGED"));
  });
});
