import { chmodSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { task, tree } from "../support/alternate-root.js";
import { convergenceCases, planCases, withFiles } from "./files.cases.js";

convergenceCases("local");
planCases("local");

describe("attributes", () => {
  test("a mode is read as it was written, and one with no base is refused before anything runs", async (context) => {
    const { made, at, mode, apply, converge } = await withFiles(context, "local");
    await converge(
      `- !file\n  path: ${at("a")}\n  attributes:\n    mode: 0o4755\n- !file\n  path: ${at("b")}\n  attributes: {mode: 0640}\n`,
    );
    expect([mode("a"), mode("b")]).toEqual(["4755", "640"]);
    const refused = await apply(`- !file {path: ${at("c")}}\n- !file {path: ${at("d")}, attributes: {mode: 4755}}\n`);
    expect(refused.message).toMatch(/site\.yml:6.*0o644/s);
    expect(made.has("root/c")).toBe(false);
    const fromVariable = await apply(task("file", { path: at("e"), attributes: { mode: "{{ m }}" } }), {
      more: "vars: {m: 0o755}",
    });
    expect(fromVariable.message).toContain("put it in quotes");
  });
});

test("a plan fails where applying would, and both leave everything as it was", async (context) => {
  const { at, run } = await withFiles(context, "local", { "files/a": "a", "root/full/x": "" });
  symlinkSync(at("full"), at("link"));
  const cases = [
    ["copy", { src: "a", dest: at("full") }, "is a directory"],
    ["copy", { src: "a", dest: at("new/") }, "is a directory"],
    ["copy", { src: "a", dest: at("absent/a") }, "directory does not exist"],
    ["file", { path: at("absent/a") }, "directory does not exist"],
    ["file", { path: at("full"), remove: true }, "is a directory"],
    ["directory", { path: at("keep") }, "a file, not a directory"],
    ["directory", { path: at("full"), remove: true }, "not empty"],
    ["directory", { path: at("link/"), remove: true, recurse: true }, "symbolic link"],
  ];
  const before = tree(at(""));
  for (const command of ["plan", "apply"]) {
    const { results } = await run(
      command,
      cases.map(([tag, keys]) => task(tag, { ...keys, and: { ignore_errors: true } })).join(""),
    );
    expect(results.map(({ message }) => message)).toEqual(cases.map(([, , cause]) => expect.stringContaining(cause)));
  }
  expect(tree(at(""))).toEqual(before);
});

test("the root directory is never removed, however it is spelt", async (context) => {
  const { plan } = await withFiles(context, "local");
  for (const path of ["/", "//", "/usr/..", "{{ top }}"]) {
    const refused = await plan(task("directory", { path, remove: true, recurse: true }), { more: "vars: {top: /}" });
    expect(refused.message).toContain("the root directory cannot be removed");
  }
});

test("a plan finds a broken template although its destination is absent", async (context) => {
  const { at, plan } = await withFiles(context, "local", {
    "templates/a.hb": "ok\n{{#if true}}{{ missing }}{{/if}}\n",
  });
  const { errors } = await plan(task("template", { src: "a.hb", dest: at("new") }));
  expect(errors).toMatchObject([{ file: "templates/a.hb", line: 2, message: expect.stringContaining("missing") }]);
});

test("a plan goes on past what an earlier task may put right", async (context) => {
  const { at, run } = await withFiles(context, "local", { "root/old/x": "" });
  const tasks =
    task("file", { path: at("old/x"), remove: true }) + task("directory", { path: at("old"), remove: true });
  expect((await run("plan", tasks)).statuses).toEqual(["removed", "unknown"]);
  expect((await run("apply", tasks)).statuses).toEqual(["removed", "removed"]);
});

test("a link at the destination is replaced, and nothing is changed through it", async (context) => {
  const { made, at, mode, converge } = await withFiles(context, "local", { "files/a": "new", "root/target": "new" });
  chmodSync(at("target"), 0o600);
  symlinkSync(at("target"), at("link"));
  mkdirSync(at("folder"));
  expect(await converge(task("copy", { src: "a", dest: at("link") }))).toMatchObject({ status: "matched" });
  const replaced = await converge(task("copy", { src: "a", dest: at("link"), attributes: { mode: "0o644" } }));
  expect(replaced.fields).toEqual(["type", "mode"]);
  expect([lstatSync(at("link")).isFile(), mode("target"), made.read("root/link")]).toEqual([true, "600", "new"]);
});

test("in_place keeps the file itself", async (context) => {
  const { made, at, converge } = await withFiles(context, "local", { "files/a": "new" });
  const { ino } = statSync(at("keep"));
  await converge(task("copy", { src: "a", dest: at("keep"), in_place: true }));
  expect([statSync(at("keep")).ino, made.read("root/keep")]).toEqual([ino, "new"]);
});

test("a plan does not vouch for a path that an earlier task changes, and still finds what none puts right", async (context) => {
  const { at, run } = await withFiles(context, "local", { "files/a": "a", "root/tree/x": "" });
  const and = { ignore_errors: true };
  const tasks = [
    task("directory", { path: at("new/deep") }),
    task("copy", { src: "a", dest: at("new/a") }),
    task("copy", { src: "a", dest: at("typo/a"), and }),
    task("copy", { src: "a", dest: at("b"), attributes: { owner: "no-such-user" }, and }),
    task("directory", { path: at("tree"), remove: true, recurse: true }),
    task("stat", { path: at("new"), save: "s" }),
    task("assert", { true: "s.exists" }),
    task("stat", { path: at("keep"), save: "s" }),
    task("stat", { path: at("tree/x") }),
    task("file", { path: at("new/a") }),
  ];
  expect((await run("plan", tasks.join(""))).statuses.join(" ")).toBe(
    "created created failed failed removed unknown unknown passive unknown unknown",
  );
  expect((await run("apply", tasks.join(""))).statuses.join(" ")).toBe(
    "created created failed failed removed passive passive passive passive matched",
  );
});

test("a line end that a variable brings into a path is warned of", async (context) => {
  const { run } = await withFiles(context, "local");
  expect(
    (await run("plan", task("directory", { path: "{{ d }}" }), { more: "vars:\n  d: >\n    out\n" })).stderr,
  ).toContain("{{ trim name }}");
});
