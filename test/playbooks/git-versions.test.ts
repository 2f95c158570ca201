import { expect, test } from "vitest";
import { failure, sh } from "../support/alternate-root.js";
import { CLONE, withUpstream } from "./git.cases.js";

/** main has the commits one, two and three. v1 is a plain tag on the first, and v2 an annotated one on the second. */
async function withHistory(context) {
  const upstream = await withUpstream(context, "local");
  const { within, commit } = upstream;
  commit("upstream", "file", "two");
  within("upstream", "git tag -a -m two v2");
  commit("upstream", "file", "three");
  const hash = (revision) => within("upstream", `git rev-parse '${revision}^{commit}'`);
  return { ...upstream, hash, short: (revision) => hash(revision).slice(0, 12) };
}

test("goes from tag to tag and back to a branch, and the plan shows the commits", async (context) => {
  const { within, commit, converge, content, short } = await withHistory(context);
  expect((await converge({ version: "v2" })).diff).toContain(`tag: v2\ncommit: ${short("v2")}`);
  expect(content()).toBe("two");
  expect((await converge({ version: "v1" })).diff).toBe(`version: ${short("v2")} -> ${short("v1")} (tag v1)`);
  expect(content()).toBe("one");
  const back = await converge({ version: "main" });
  expect(back.diff).toBe(`branch: (none) -> main\ncommit: ${short("v1")} -> ${short("main")}`);

  await converge({ version: "v2" });
  commit("upstream", "file", "four");
  await converge({ version: "HEAD" });
  expect([content(), within(CLONE, "git rev-parse --abbrev-ref @{upstream}")]).toEqual(["four", "origin/main"]);
});

test("a commit is found by a short hash, and needs no repository once it is checked out", async (context) => {
  const { made, commit, apply, converge, content, hash, short } = await withHistory(context);
  commit("upstream", "file", "four");
  const [three, first] = [hash("main^"), short("main^")];
  expect((await converge({ version: three.slice(0, 7) })).diff).toContain(`commit: ${first}`);
  expect(content()).toBe("three");

  for (const text of ["five", "six"]) commit("upstream", "file", text);
  const five = hash("main^");
  expect((await converge({ version: five.slice(0, 8) })).diff).toBe(`version: ${first} -> ${five.slice(0, 12)}`);
  sh(made, "mv upstream away");
  for (const version of [five, five.slice(0, 8).toUpperCase()])
    expect(await apply({ version })).toMatchObject({ status: "matched" });
  await converge({ version: three });
  expect(content()).toBe("three");
});

test("a commit that no ref reaches is fetched by its whole hash, and can be left again", async (context) => {
  const { made, within, commit, converge, content, hash } = await withHistory(context);
  commit("upstream", "file", "loose");
  const loose = hash("main");
  within("upstream", "git reset --hard HEAD^");
  const repo = `file://${made.path("upstream")}`;
  await converge({ repo, version: loose });
  expect(content()).toBe("loose");
  await converge({ repo, version: "main" });
  expect(content()).toBe("three");
});

test("what the repository lacks fails the plan and the apply, and leaves nothing", async (context) => {
  const { made, plan, apply } = await withHistory(context);
  for (const command of [plan, apply])
    for (const version of ["v9", "abcdef1", "a".repeat(40)])
      expect(await command({ version })).toMatchObject(failure("no such branch"));
  expect(made.has(CLONE)).toBe(false);
});

test("a name that is a branch and a tag must say which, and digits may be a name", async (context) => {
  const { within, apply, converge, content } = await withHistory(context);
  within("upstream", "git branch v2 main; git tag 20240101 v1");
  expect(await apply({ version: "v2" })).toMatchObject(failure("both a branch and a tag"));
  const versions = { "refs/tags/v2": "two", "refs/heads/v2": "three", 20240101: "one" };
  for (const [version, text] of Object.entries(versions)) {
    await converge({ version });
    expect(content()).toBe(text);
  }
});

test("a moved tag is followed unless update is false, which still heeds a new version", async (context) => {
  const { made, within, commit, apply, converge, content } = await withHistory(context);
  await apply({ version: "v2" });
  commit("upstream", "file", "four");
  within("upstream", "git tag --force -a -m again v2");
  expect(await apply({ version: "v2", update: false })).toMatchObject({ status: "matched" });
  expect((await converge({ version: "v2" })).diff).toContain("tags: v2 (moved)");
  expect(content()).toBe("four");

  commit("upstream", "file", "five");
  within("upstream", "git tag v5");
  await converge({ version: "v5", update: false });
  expect(content()).toBe("five");
  sh(made, "mv upstream away");
  await converge({ version: "v1", update: false });
  expect(content()).toBe("one");
});

test("a pin discards no edit, no ignored file and no commit", async (context) => {
  const { made, within, commit, plan, apply, content } = await withHistory(context);
  commit("upstream", ".env", "theirs");
  within("upstream", "git tag v4");
  await apply({ version: "v1" });
  made.write({ [`${CLONE}/.env`]: "mine", [`${CLONE}/.git/info/exclude`]: ".env" });
  expect(await apply({ version: "v4" })).toMatchObject(failure("would be overwritten"));
  made.write({ [`${CLONE}/file`]: "mine" });
  expect(await apply({ version: "v2" })).toMatchObject(failure("would be overwritten"));
  commit(CLONE, "file", "mine");
  for (const command of [plan, apply]) expect(await command({ version: "v1" })).toMatchObject(failure("on no branch"));
  expect([content(), content(".env")]).toEqual(["mine", "mine"]);
});
