import { expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

const printing = (text, more = "vars: {port: 80}") =>
  play(task("file", { path: "made" }) + task("echo", { msg: text }), more);
const onWeb = (playbook) => playbook.replace("[all]", "[web]");

test("validate checks a playbook, and runs nothing", async () => {
  const made = project({
    "good.yml": printing("{{ port }}"),
    "typo.yml": printing("{{ prot }}"),
    "broken.yml": play("- !cpoy {src: a}"),
    "app.yaml": "Resources: {Jobs: {Type: AWS::SQS::Queue}}",
  });
  expect((await made.succeed("validate good.yml app.yaml")).stderr).toContain(
    "No errors in 1 template and 1 playbook.",
  );
  expect(await made.fail("validate typo.yml broken.yml")).toMatch(
    /typo.yml:\d+.*Did you mean port\?.*Did you mean copy\?/s,
  );
  expect(JSON.parse((await made.run("validate typo.yml --json")).stdout)).toMatchObject({
    valid: false,
    diagnostics: [{ code: "undefined-variable" }],
  });
  expect(made.has("made")).toBe(false);
});

test("it takes the variables of flags, and of an inventory that is named or nearby", async () => {
  const made = project({ "site.yml": printing("{{ release }}"), "web.yml": onWeb(printing("{{ ports }}")) });
  expect(await made.fail("validate site.yml")).toContain("--extra-vars");
  await made.succeed(["validate", "site.yml", "--extra-vars", "{release: 1}"]);
  expect(await made.fail("validate web.yml")).toContain("pass --inventory");
  made.write(localHosts({ web: ["a"] }, { a: { ports: [1] } }));
  await made.succeed("validate web.yml");
  await made.succeed("validate web.yml -i inventory");
  expect(await made.fail("validate site.yml")).toContain("release is not defined");
  expect(await made.fail("validate web.yml -i localhost")).toContain("no group called web");
});

test("what an inventory that it cannot see may define passes, and no program is run", async () => {
  const made = project({ "site.yml": onWeb(printing("{{ release }}")), list: "#!/bin/sh\ntouch ran\n" });
  await made.succeed("validate site.yml");
  await made.succeed("validate site.yml -i list");
  expect(made.has("ran")).toBe(false);
});

test("a project's playbook is checked with its entry's variables, which may replace a list", async () => {
  const entry = (more) => ({ "kombustion.yaml": `Playbooks: {site: {Playbook: site.yml, ${more}}}` });
  const made = project({ "site.yml": printing("{{ release }} {{ admins }}", "defaults: {admins: [ann]}") });
  expect(await made.write(entry("Vars: {relase: 1}")).fail("validate")).toContain("Did you mean relase?");
  expect(await made.write(entry("Hosts: {}")).fail("validate")).toContain("Hosts of site is empty");
  made.write(entry("Vars: {release: 1.10, admins: !Replace [bob]}"));
  await made.succeed("validate");
  await made.succeed("validate site.yml");
  expect((await made.succeed("apply")).stdout).toContain("1.10 [bob, ]");
});

test.for([
  ["sudo:", task("echo", { msg: "a" })],
  ["ssh_port:", task("echo", { msg: "a" })],
  ["", task("echo", { msg: "a", with: { delegate_to: null } })],
])("a key that says where or as whom may not be left empty: %s %s", async ([more, tasks]) => {
  const { code, stderr } = await runEvents(project({ "site.yml": play(tasks, more) }), "apply site.yml -i localhost");
  expect([code, stderr]).toEqual([1, expect.stringContaining("has no value")]);
});
