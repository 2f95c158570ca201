import { expect, test } from "vitest";
import { binFirst, sh, task, tree, wrap } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";

export async function withSetup(context, setup, env = binFirst) {
  const host = await onHost(context, "local", { files: { "root/keep": "" }, env });
  sh(host.made, `cd root; ${setup}`);
  return {
    ...host,
    sh: (script) => sh(host.made, `cd root; ${script}`),
    converge: (tasks) => host.converge(tasks, { snapshot: () => tree(host.made.path("root")) }),
  };
}

/** `tools` is "GNU" or "BusyBox". */
export function recursionCases(tools) {
  test(`opens nothing that is private, says so, and settles (${tools})`, async (context) => {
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
}
