import { expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { HIERA, SECRET } from "../support/functions.js";
import { onHost, play } from "../support/playbooks.js";
import { project } from "../support/project.js";

test("a secret reaches its consumers whole, and no output", async () => {
  const ignoring = { and: { ignore_errors: true } };
  const tasks = [
    // The mode says that the file is meant to stay public, so only the secret keeps its diff from being shown.
    task("template", { src: "a.hb", dest: "a", attributes: { mode: "0o644" } }),
    task("shell", { cmd: "printf %s {{ password }} | tee b | rev", save: "r" }),
    task("shell", { cmd: "echo {{ password }} | rev; false", ...ignoring }),
    task("shell", { cmd: "cat b; false", ...ignoring }),
    task("external", { use: "m", params: { p: "{{ password }}" }, ...ignoring }),
    task("file", { path: "absent/{{ password }}", ...ignoring }),
    task("echo", { msg: "{{ item }} {{ r.out }}", with: { items: ["{{ password }}"] } }),
    task("set", { vars: { copy: "x{{ upcase password }}" } }),
    "- !debug\n",
    task("assert", { true: "false", msg: "{{ copy }}", ...ignoring }),
    task("directory", { path: "d", attributes: { mode: "{{ password }}" } }),
  ];
  const made = project({
    ...HIERA,
    a: "old\n",
    "templates/a.hb": "password={{ password }}\n",
    "modules/m": "#!/bin/sh\ntee c | rev; exit 1",
    "site.yml": play(tasks.join(""), "vars: {password: !Call [lookup, password]}"),
  });
  const said = [];
  for (const command of ["plan site.yml", "plan site.yml --json", "apply site.yml", "jet local -p site.yml --json"]) {
    const { stdout, stderr } = await made.run(`${command} --verbose`, { env: { JET_LOG: "log" } });
    expect(stderr).toContain("mode");
    said.push(stdout, stderr);
  }
  expect([made.read("a"), made.read("b"), made.read("c")]).toEqual([
    `password=${SECRET}\n`,
    SECRET,
    `{"p":"${SECRET}"}`,
  ]);
  const all = (said.join("") + made.read("log")).toLowerCase();
  for (const form of [SECRET, [...SECRET].reverse().join("")]) expect(all).not.toContain(form);
});

test("a file with a value from the environment has no diff shown, and the value is masked afterwards", async () => {
  const made = project({
    "templates/a.hb": "{{ ENV_TOKEN }}",
    "site.yml": play(task("template", { src: "a.hb", dest: "a" }) + task("shell", { cmd: "cat a; false" })),
  });
  const { stdout } = await made.succeed("plan site.yml", { env: { TOKEN: SECRET } });
  expect([stdout.includes("withheld"), stdout.includes(SECRET)]).toEqual([true, false]);
  expect((await made.run("apply site.yml", { env: { TOKEN: SECRET } })).stderr).toContain("| **** ");
});

test("a Deferred's name is checked early, and one cannot say how to reach its host", async (context) => {
  const { apply } = await onHost(context, "local");
  expect((await apply("- !echo {msg: !Deferred [evn, A]}")).message).toContain("Did you mean env?");
  expect((await apply("- !echo {msg: x, with: {sudo: !Deferred [env, A]}}")).message).toContain(
    "cannot say how to reach",
  );
});
