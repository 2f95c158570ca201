import { describe, expect, test } from "vitest";
import { failure, IGNORE_ERRORS, task, wrap } from "../support/alternate-root.js";
import { requireProgram } from "../support/prerequisites.js";
import { recursionCases, withSetup } from "./directories.cases.js";

describe("recurse", () => {
  recursionCases("GNU");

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
});

test("a listing that fails is taken neither for an empty directory nor for a change", async (context) => {
  const { made, run } = await withSetup(context, "true");
  wrap(made, { ls: "echo 'I/O error' >&2; exit 2", find: "echo 'I/O error' >&2; exit 1" });
  const tasks = [{ remove: true }, { recurse: true, attributes: { mode: "0o755" } }].map((keys) =>
    task("directory", { path: "root", ...keys, ...IGNORE_ERRORS }),
  );
  expect((await run("plan", tasks.join(""))).results).toMatchObject([failure("I/O error"), failure("I/O error")]);
});
