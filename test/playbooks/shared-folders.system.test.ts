import { expect, test } from "vitest";
import { sh, task } from "../support/alternate-root.js";
import { namespacedHost } from "./namespaced-host.fixtures.js";

const MODULES = [
  ["unarchive", { src: "tree.tar" }],
  ["copy", { src: "tree/" }],
];

/** `source` is shell text that fills the folder to send, and `before` prepares the host. */
async function sending(context, source, before) {
  const { made, inside, converge } = await namespacedHost(context);
  sh(made, `umask 022; mkdir -p files/tree; cd files/tree; ${source}; tar -cf ../tree.tar .`);
  inside(`umask 022; mount -t tmpfs -o mode=755 none /usr/local/share; ${before}`);
  const snapshot = () => inside("find /home /usr/local/share -printf '%p %m %u\\n' | sort");
  return {
    converge: (tasks) => converge(tasks, { snapshot }),
    status: (folder, names) => inside(`cd ${folder}; stat -c %U:%a ${names}`).split("\n").join(" "),
  };
}

test.for(MODULES)("!%s gives away no folder of the system, even an empty one", async ([tag, keys], context) => {
  const before = "mkdir /usr/local/share/doc; ln -s /usr/local/share /home/link";
  const { converge, status } = await sending(context, "mkdir -p doc/app; echo x >doc/app/x; chmod 775 doc", before);
  const { message } = await converge(task(tag, { ...keys, dest: "/home/link", attributes: { owner: "nobody" } }));
  expect(message).toContain("Kept their owner and mode");
  expect(status("/usr/local/share", "doc doc/app doc/app/x")).toBe("root:755 nobody:755 nobody:644");
});

test.for(MODULES)("!%s changes the owner of its own folders, and of no shared one", async ([tag, keys], context) => {
  const source = "mkdir -p a/b own/deep; echo x >a/b/x; echo x >own/deep/x";
  const { converge, status } = await sending(context, source, "mkdir -p /home/o/a/b; : >/home/o/a/b/.theirs");
  for (const owner of ["nobody", "daemon"]) {
    await converge(task(tag, { ...keys, dest: "/home/o", attributes: { owner } }));
    expect(status("/home/o", "a a/b a/b/x own own/deep")).toBe(
      `root:755 root:755 ${owner}:644 ${owner}:755 ${owner}:755`,
    );
  }
});

test("an archive's modes open nothing that is closed on the host", async (context) => {
  const source = "mkdir conf; for f in conf/key group run; do echo new >$f; done; chmod 755 run";
  const before =
    "mkdir -p /home/o/conf; cd /home/o; touch conf/key group run; chmod 700 conf; chmod 600 conf/key; chmod 640 group";
  const { converge, status } = await sending(context, source, before);
  expect((await converge(task("unarchive", { src: "tree.tar", dest: "/home/o" }))).message).toContain("Kept private");
  expect(status("/home/o", "conf conf/key group run")).toBe("root:700 root:600 root:640 root:755");
});

test("what an archive keeps in a closed folder is closed itself if that folder stays open", async (context) => {
  const { converge, status } = await sending(context, "mkdir -m 700 doc; echo x >doc/x", "mkdir /usr/local/share/doc");
  await converge(task("unarchive", { src: "tree.tar", dest: "/usr/local/share" }));
  expect(status("/usr/local/share", "doc doc/x")).toBe("root:755 root:640");
});
