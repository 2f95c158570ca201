import { describe, expect, test } from "vitest";
import { binFirst, failure, IGNORE_ERRORS, requireRoot, sh, task, tree, wrap } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";
import { pathWithMounts } from "./connections/fixtures.js";

async function withSetup(context, setup, env = binFirst) {
  const host = await onHost(context, "local", { files: { "root/keep": "" }, env });
  sh(host.made, `cd root; ${setup}`);
  return {
    ...host,
    sh: (script) => sh(host.made, `cd root; ${script}`),
    converge: (tasks) => host.converge(tasks, { snapshot: () => tree(host.made.path("root")) }),
  };
}

test("the parents that a task makes get its owner and group, and no others do", async (context) => {
  requireRoot(context);
  const { sh, apply, converge } = await withSetup(context, "mkdir home");
  const attributes = { owner: "54321", group: "54322", mode: "0o700" };
  await converge(task("directory", { path: "root/home/apps/it's//shop", attributes }));
  expect(sh("stat -c '%u:%g %a' home home/apps home/apps/* home/apps/*/shop").split("\n")).toEqual([
    "0:0 755",
    "54321:54322 755",
    "54321:54322 755",
    "54321:54322 700",
  ]);
  const refused = await apply(task("directory", { path: "root/other/shop", attributes: { owner: "no-such-user" } }));
  expect([refused.status, sh("ls")]).toEqual(["failed", "home\nkeep"]);
});

describe("recurse", () => {
  test.for(["GNU", "BusyBox"])("opens nothing that is private, says so, and settles (%s)", async (tools, context) => {
    const { made, sh, plan, converge } = await withSetup(
      context,
      "mkdir -m 700 'a[1]' 'a[1]/.ssh'; cd 'a[1]'; touch key page shared; chmod 600 key; chmod 660 shared; ln -s key link",
    );
    if (tools === "BusyBox") {
      requireProgram(context, "busybox", "busybox");
      wrap(made, { find: 'exec busybox find "$@"', chmod: 'exec busybox chmod "$@"' });
    }
    const tasks = task("directory", { path: "root/a[1]", recurse: true, attributes: { mode: "0o755" } });
    expect(await plan(tasks)).toMatchObject({
      diff: "path: root/a[1]\nmode: 0o755 throughout",
      message: expect.stringMatching(/differs on 3 files.*Kept private: 3 files/s),
    });
    await converge(tasks);
    expect(sh("cd a*; stat -c %a . page .ssh key shared").split("\n")).toEqual(["755", "755", "700", "600", "640"]);
  });

  test("in a working copy reaches git's own files, and spares a key", async (context) => {
    requireProgram(context, "git", "git");
    const commit = "git add .; git -c user.name=a -c user.email=a@example.com commit -qm a";
    const { sh, converge } = await withSetup(context, `git init -qb main repo; cd repo; touch page; ${commit}`);
    const clone = (mode) => task("git", { repo: "root/repo", path: "root/site", attributes: { mode } });
    await converge(clone("0o750"));
    sh("touch site/key; chmod 600 site/key");
    await converge(clone("0o755"));
    expect(sh("stat -c %a site/page site/key")).toBe("755\n600");
  });

  test("leaves the capabilities of a program whose owner is right", async (context) => {
    requireRoot(context);
    requireProgram(context, "setcap", "libcap2-bin");
    const { sh, converge } = await withSetup(context, "touch tool; setcap cap_net_raw+ep tool; chown 54321 keep");
    await converge(task("directory", { path: "root", recurse: true, attributes: { owner: "root" } }));
    await converge(task("file", { path: "root/tool", attributes: { owner: "root", mode: "0o750" } }));
    expect(sh("stat -c %u keep; getcap tool")).toMatch(/^0\ntool .*cap_net_raw/);
  });
});

describe("a removal", () => {
  test("is planned with its path, and with how much goes", async (context) => {
    const { run } = await withSetup(context, "mkdir -p app/logs; touch app/a app/logs/b");
    const tasks =
      task("directory", { path: "root/app", remove: true, recurse: true }) +
      task("file", { path: "root/keep", remove: true });
    expect((await run("plan", tasks)).results).toMatchObject([
      { diff: "path: root/app", message: "It holds 3 files and folders." },
      { diff: "path: root/keep" },
    ]);
  });

  test("is never planned for the root, by any way there", async (context) => {
    const { run } = await withSetup(context, "ln -s / top; ln -s /usr usr");
    const paths = ["root/usr/..", "root/top/usr/..", "../".repeat(30), "root/top/.", "."];
    const tasks = paths.map((path) => task("directory", { path, remove: true, recurse: true, ...IGNORE_ERRORS }));
    expect((await run("plan", tasks.join(""))).results).toMatchObject(
      ["root directory", "root directory", "root directory", "symbolic link", "ends in ."].map(failure),
    );
  });

  test("does not reach into what is mounted below", async (context) => {
    const env = (made) => ({
      PATH: pathWithMounts(context, `mount --bind ${made.path("root/data")} "${made.path("root/my jail/data")}"`),
    });
    const { made, apply } = await withSetup(context, "mkdir -p data 'my jail/data'; touch data/a", env);
    expect(await apply(task("directory", { path: "root/my jail", remove: true, recurse: true }))).toMatchObject(
      failure("is mounted"),
    );
    expect(made.has("root/data/a")).toBe(true);
  });
});

test("a listing that fails is taken neither for an empty directory nor for a change", async (context) => {
  const { made, run } = await withSetup(context, "true");
  wrap(made, { ls: "echo 'I/O error' >&2; exit 2", find: "echo 'I/O error' >&2; exit 1" });
  const tasks = [{ remove: true }, { recurse: true, attributes: { mode: "0o755" } }].map((keys) =>
    task("directory", { path: "root", ...keys, ...IGNORE_ERRORS }),
  );
  expect((await run("plan", tasks.join(""))).results).toMatchObject([failure("I/O error"), failure("I/O error")]);
});
