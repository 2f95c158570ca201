import { expect, test } from "vitest";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";

test.for([
  ["!user { user: a, group: x }", "primary group as gid"],
  ["!user { user: a, comment: x }", "Write it as gecos."],
  ["!user { user: a, state: absent }", "Leave it out for present"],
  ["!apt { package: a, state: latest }", "For latest, write update: true"],
  ["!sd_service { service: a, state: reloaded }", "write reload: true"],
  ["!git { repo: a, dest: b }", "Write it as path."],
  ["!git { repo: a, path: b, tag: v1 }", "Write it as version."],
  ["!get_url { url: a }", "!download"],
  ["!uri { url: a }", "!http"],
  ["!command { cmd: a }", "!shell"],
  ["!service { name: a }", "!sd_service"],
  ["!systemd { name: a }", "!sd_service"],
  ["!apt_key { url: a }", "signed_by"],
  ["!lineinfile { path: a }", "!kombustion::host::line_in_file"],
  ["!set_fact { a: b }", "!set, with"],
  ["!setup { filter: a }", "!facts"],
  ["!package { name: a }", "!apt, !dnf"],
  ["!apt { name: [a, b] }", "under package"],
  ["!apt { name: shop-b, update_cache: true }", "under package"],
  ["!apt { name: shop-b=1.0, update_cache: true }", "under package"],
  ['!dnf { name: "{{ pkgs }}", cache_valid_time: 60 }', "under package"],
  ["!authorized_key { user: a, key: !Call [read_file, key.pub] }", "call file instead"],
  ['!copy { content: "{{ pkgs }}", dest: a, validate: "nginx -t %%s" }', "validate has no %s"],
])("%s is refused before the run, with %j", async ([task, advice]) => {
  const made = project({ "site.yml": play(`- ${task}`, "vars: {pkgs: [a]}") });
  expect(await made.fail("validate site.yml")).toContain(advice);
});

test.for(["Refresh", "refresh the index"])("a task with no package may be called %j", async (name) => {
  const made = project({ "site.yml": play(`- !apt { name: ${name}, update_cache: true }`) });
  expect((await made.succeed("validate site.yml")).stderr).not.toContain("package");
});

test("an archive that is missing at an absolute path suggests remote_src", async () => {
  const made = project();
  made.write({ "site.yml": play(`- !unarchive { src: ${made.path("app.tgz")}, dest: out }`) });
  const { stdout, stderr } = await made.run("apply site.yml");
  expect(stdout + stderr).toContain("remote_src: true");
});

test("a map that an include passes on gets no warning", async () => {
  const site = play('- !include { file: a.yml, vars: { inner: "{{ outer }}" } }', "vars: {outer: {a: 1}}");
  const made = project({ "site.yml": site, "a.yml": '- !echo { msg: "<{{ inner.a }}>" }' });
  expect(await made.succeed("apply site.yml")).toMatchObject({ stdout: expect.stringContaining("<1>"), stderr: "" });
});
