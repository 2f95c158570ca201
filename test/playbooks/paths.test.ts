import { expect, test } from "vitest";
import { task, tree } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";

const FILES = { "w/apps/shop/a": "", "w/apps/app/a": "", "w/apps/logs/a": "", "files/a": "new" };
const remove = (path, more) => task("directory", { path, remove: true, recurse: true, ...more });
const JOINED = { "Fn::Call": ["join", ["w/apps", { "Fn::Var": "name" }], "/"] };

test.for([
  ["last, null", remove("w/apps/{{ nothing }}")],
  ["last, empty", remove("w/{{ base }}/{{ name }}")],
  ["last, before the author's slash", remove("w/apps/{{ name }}/")],
  ["middle", remove("w/apps/{{ name }}/logs")],
  ["first", remove("{{ name }}/{{ here }}/w/apps")],
  ["two values", remove("w/apps/{{ name }}{{ nothing }}")],
  ["a helper's result", remove("w/apps/{{ trim ' ' }}")],
  ["a host's output", task("shell", { cmd: "true", save: "r" }) + remove("w/apps/{{ r.out }}")],
  ["a path that a host built", task("shell", { cmd: "echo w/apps/$UNSET", save: "r" }) + remove("{{ r.out }}")],
  ["an item", remove("w/apps/{{ item }}", { with: { items: [""] } })],
  ["a rendered item", remove("{{ item }}", { with: { items: ["w/apps/{{ name }}"] } })],
  ["!set", task("set", { vars: { p: "w/apps/{{ name }}" } }) + remove("{{ p }}")],
  [
    "!set twice",
    task("set", { vars: { p: "w/apps/{{ name }}" } }) +
      task("set", { vars: { q: "{{ p }}/logs" } }) +
      remove("{{ q }}"),
  ],
  ["a block", remove("w/apps/{{#if name}}{{ name }}{{/if}}")],
  ["a call", remove(JOINED)],
  ["a dot", remove("w/apps/{{ dot }}")],
  ["two dots", remove("w/apps/shop/{{ up }}")],
  ["a slash", remove("w/apps/{{ slash }}")],
  ["a file to remove", task("file", { path: "w/apps/shop/{{ name }}/a", remove: true })],
  ["attributes", task("directory", { path: "w/apps/{{ name }}", attributes: { mode: "0o700" } })],
  ["a destination", task("copy", { src: "a", dest: "w/apps/shop/{{ name }}/a" })],
  ["a null prefix", task("copy", { src: "a", dest: "{{ nothing }}/{{ here }}/w/b" })],
  ["a list", task("directory", { path: "w/{{ list }}" })],
  [
    "a host's padding",
    task("shell", { cmd: "echo ' shop'", save: "r" }) + task("directory", { path: "w/apps/{{ r.out }}/x" }),
  ],
  ["braces", task("directory", { path: "w/{{ logs }}" })],
  ["a ~ in a value", task("directory", { path: "{{ home }}/app" })],
])("a slip in a path changes nothing: %s", async ([, tasks], context) => {
  const { made, run } = await onHost(context, "local", { files: FILES });
  const before = tree(made.path("w"));
  const more = `vars: {base: apps, name: "", nothing: null, dot: ., up: .., slash: /, list: [a], home: "~", logs: "{{ base }}/logs"}`;
  const { code, results } = await run("apply", tasks, { more });
  expect([code, results.at(-1).errors]).toMatchObject([1, [{ code: "unsafe-path", file: "site.yml" }]]);
  expect([tree(made.path("w")), made.has("~")]).toEqual([before, false]);
});

test.for([["w/apps/app/"], ["w/apps/app{{ suffix }}"], ["{{ written }}"], ["{{ set }}"], ["w/{{ base }}/app"]])(
  "%s is what the author meant",
  async ([path], context) => {
    const { made, run } = await onHost(context, "local", { files: FILES });
    const more = `vars: {suffix: "", written: w/apps/app/, base: apps/}`;
    const { stderr } = await run("apply", task("set", { vars: { set: "w/apps/app{{ suffix }}/" } }) + remove(path), {
      more,
    });
    expect([made.has("w/apps/app"), made.has("w/apps/shop/a")], stderr).toEqual([false, true]);
  },
);

test("an empty prefix passes if a file gives it, and not if the command line does", async (context) => {
  const { made, apply } = await onHost(context, "local", { files: FILES });
  const [tasks, more] = [task("copy", { src: "a", dest: "{{ prefix }}/{{ here }}/w/b" }), "defaults: {prefix: ''}"];
  expect((await apply(tasks, { more, args: ["--extra-vars", '{"prefix": ""}'] })).message).toContain("is empty");
  expect([(await apply(tasks, { more })).status, made.read("w/b")]).toEqual(["created", "new"]);
});

test("a ~ is refused before anything runs, and ./~ is a name", async (context) => {
  const { made, run } = await onHost(context, "local");
  for (const path of ["~", "~/app", "~ann/app"]) {
    const { code, stderr } = await run("apply", task("file", { path: "first" }) + task("directory", { path }));
    expect([code, stderr, made.has("first")]).toEqual([1, expect.stringContaining("starts with ~"), false]);
  }
  await run("apply", task("directory", { path: "./~/app" }) + task("file", { path: "~lock" }));
  expect([made.has("~/app"), made.has("~lock")]).toEqual([true, true]);
});
