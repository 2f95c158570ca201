import { expect, test } from "vitest";
import { failure, IGNORE_ERRORS, task, wrap } from "../support/alternate-root.js";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { scriptedBrew, withPackages } from "./packages.cases.js";

const BOTH = "demo@2: (none) -> 2.0\nviewer: (none) -> 2.0";

test("a list is one query and one run of brew, and an unknown name changes nothing", async (context) => {
  const { made, plan, apply, converge } = await withPackages(context, "local", "homebrew", scriptedBrew);
  expect(await plan({ package: ["viewer", "typo"] })).toMatchObject(failure("typo"));
  expect(await apply({ package: ["viewer", "typo"] })).toMatchObject(failure("typo"));
  expect(made.has("root/viewer")).toBe(false);

  const list = { package: ["demo=2", "viewer", "viewer"] };
  expect(await converge(list)).toMatchObject({ status: "created", diff: BOTH });
  expect(made.read("brew.log")).toContain("\ninstall demo@2 viewer\n");
  made.write({ "brew.log": "" });
  await apply(list);
  expect(made.read("brew.log")).toBe("info --json=v2 demo@2 viewer\n");
  expect(await apply({ package: [] })).toMatchObject({ status: "matched" });
});

test("a list may come from a variable, a helper or a call", async (context) => {
  const { run } = await withPackages(context, "local", "homebrew", scriptedBrew);
  const more = 'vars: { major: 2, names: ["demo@{{ major }}", viewer], sets: { a: [demo@2, viewer] }, one: viewer }';
  const values = ['"{{ names }}"', '"{{ sets.a }}"', `"{{ lookup sets 'a' }}"`, "!Var sets.a"];
  const others = ["!Call [split, 'demo@2,viewer', ',']", '[demo@2, "{{ one }}"]', '"{{ one }}"'];
  const tasks = [...values, ...others].map((value) => `- !homebrew\n  package: ${value}\n`).join("");
  const { results, stderr } = await run("plan", tasks, { more });
  expect(results.map(({ diff }) => diff)).toEqual([...Array(6).fill(BOTH), "package: viewer"]);
  expect(stderr).not.toContain("not rendered");
});

test("a name in a variable's list is checked as a written one is", async (context) => {
  const { run } = await withPackages(context, "local", "homebrew", scriptedBrew);
  const tasks = ["{{ names }}", "x{{ names }}"].map((value) => task("homebrew", { package: value, ...IGNORE_ERRORS }));
  for (const one of tasks)
    expect((await run("apply", one, { more: "vars: { names: [viewer, --force] }" })).results).toMatchObject([
      failure("no wildcards"),
    ]);
});

test("brew is refreshed only by an apply, and that is no change", async (context) => {
  const { made, run, apply, plan } = await withPackages(context, "local", "homebrew", scriptedBrew);
  await apply({ package: "viewer" });
  made.write({ "root/upstream": "3.0" });
  const following = { package: "viewer", update: true, cache_valid_time: 3600 };
  expect(await plan(following)).toMatchObject({ status: "unknown" });
  expect(made.read("root/offered")).toBe("2.0");
  expect((await run("apply", task("homebrew", { update_cache: true }))).statuses).toEqual(["matched"]);
  expect((await plan(following)).diff).toBe("version: 2.0 -> 3.0");
});

test("apt's refresh waits for its lock, and an older apt's warning is a failure", async (context) => {
  const { made, run } = await withPackages(context, "local", "apt", () => {});
  wrap(made, {
    "apt-config": `echo "folder='$project/lists'"`,
    "apt-get": `mkdir "$project/asked" 2>/dev/null && echo 'E: Could not get lock lists/lock' >&2 && exit 100
echo 'W: Some index files failed to download.' >&2`,
  });
  expect((await run("apply", task("apt", { update_cache: true }))).results).toMatchObject([
    failure("Some index files"),
  ]);
});

test.for([
  ["apt", { package: ["a=1", "a=2"] }, "two versions"],
  ["apt", { package: ["a", "b-"] }, "a dash after"],
  ["apt", { package: ["a="] }, "no valid version"],
  ["apt", { name: "nginx" }, "not `name`"],
  ["apt", { update_cache: true, update: true }, "`package` is required"],
  ["apt", { package: "a", state: "absent" }, "remove: true"],
  ["pacman", { package: "a", update_cache: true }, "upgrade: true"],
  ["pacman", { package: "a=1", upgrade: true }, "neither"],
  ["git", { repo: "a", path: "b", branch: "c", version: "d" }, "both given"],
  ["apt_repository", { repo: "ppa:ann/tools" }, "ppa: shortcut"],
  ["apt_repository", { repo: "deb https://example.com stable" }, "not a line of sources.list"],
  ["apt_repository", { repo: "deb https://example.com a b\ndeb https://example.org a b" }, "One line"],
  ["apt_repository", { repo: "deb https://example.com a b", filename: "../x" }, "Letters, digits"],
  ["apt_repository", { repo: "deb https://example.com a b", signed_by: "http://example.com/key" }, "over http"],
  ["deb822_repository", { name: "Add it", uris: "https://example.com", suites: "./" }, "under `repository`"],
  ["deb822_repository", { name: "a", uris: "https://example.com", suites: "./\nTrusted: yes" }, "One word"],
  ["deb822_repository", { name: "a", uris: "https://ann:pa/ss@example.com", suites: "./" }, "not a valid URL"],
  ["deb822_repository", { name: "a", remove: true, fingerprint: "ABCD1234" }, "whole fingerprint"],
  ["deb822_repository", { name: "a", state: "absent" }, "remove: true"],
  ["yum_repository", { name: "a", baseurl: "https://example.com", description: "a\ngpgcheck=0" }, "One line"],
  ["yum_repository", { name: "a", baseurl: "https://example.com,https://example.org" }, "comma"],
  ["yum_repository", { name: "a", baseurl: ["https://a:b@example.com", "https://example.org"] }, "different"],
  ["zypper_repository", { name: "a", repo: "https://example.com/a.repo" }, "baseurl"],
])("!%s refuses %j with no host", async ([tag, keys, cause]) => {
  expect(await project({ "site.yml": play(task(tag, keys)) }).fail("validate site.yml")).toContain(cause);
});
