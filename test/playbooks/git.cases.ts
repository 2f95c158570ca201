import { expect, test } from "vitest";
import { binFirst, sh, task, tree } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";

export const CLONE = "work/it's (a) $clone";

/** `upstream` has the branches main and next, and the tag v1. */
export async function withUpstream(context, transport) {
  requireProgram(context, "git", "git");
  const env = (made) => ({ ...binFirst(made), GIT_CONFIG_GLOBAL: made.path("../home/.gitconfig") });
  const files = { "../home/.gitconfig": "[user]\nname = Nobody\nemail = nobody@example.com\n", "work/keep": "" };
  const host = await onHost(context, transport, { files, env });
  const { made } = host;
  const within = (folder, script) => sh(made, `cd "${folder.replace("$", "\\$")}"; ${script}`);
  const commit = (folder, file, text) => within(folder, `printf ${text} >${file}; git add -f .; git commit -m ${text}`);
  sh(made, "git init --initial-branch=main upstream");
  commit("upstream", "file", "one");
  within("upstream", "git tag v1; git branch next");
  const clone = (keys) => task("git", { repo: made.path("upstream"), path: made.path(CLONE), ...keys });
  return {
    made,
    within,
    commit,
    plan: (keys) => host.plan(clone(keys)),
    apply: (keys) => host.apply(clone(keys)),
    results: async (command, ...tasks) => (await host.run(command, tasks.map(clone).join(""))).results,
    converge: (keys) => host.converge(clone(keys), { snapshot: () => tree(made.path("work")) }),
    content: (file = "file") => made.read(`${CLONE}/${file}`),
  };
}

export function gitCases(transport) {
  test(`clones a branch, follows it and switches (${transport})`, async (context) => {
    const { within, commit, converge, content } = await withUpstream(context, transport);
    commit("upstream", "file", "two");
    expect(await converge({ branch: "next" })).toMatchObject({ status: "created" });
    expect(content()).toBe("one");

    within("upstream", "git branch --force next main");
    const followed = await converge({ branch: "next" });
    expect(followed).toMatchObject({ fields: ["version"], diff: expect.stringMatching(/version: \w{12} -> \w{12}/) });
    expect(content()).toBe("two");

    commit("upstream", "file", "three");
    expect(await converge({})).toMatchObject({ status: "modified", fields: ["branch"] });
    expect([content(), within(CLONE, "git rev-parse --abbrev-ref @{upstream}")]).toEqual(["three", "origin/main"]);
  });
}
