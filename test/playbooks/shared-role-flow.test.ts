import { expect, test } from "vitest";
import { localHosts } from "../support/playbooks.js";
import { roleFiles, withSharedRole } from "../support/shared-roles.js";

test("a shared role includes the files of its package, also by a name with a variable", async () => {
  const files = { "tasks/a.yml": '- !include "os/{{ os }}.yml"', "tasks/os/EL.yml": '- !echo { msg: "{{ os }}" }' };
  const made = await withSharedRole(roleFiles("- !include { file: a.yml, vars: { os: EL } }", files));
  expect((await made.apply()).echoed).toEqual(["EL"]);
});

test("it cannot include a file of the controller", async () => {
  const made = await withSharedRole({ ...roleFiles(""), "outside.yml": "- !echo { msg: read }" });
  for (const name of [made.path("outside.yml"), made.path("{{ x }}.yml"), "../../../../outside.yml"]) {
    made.write({ "acme/roles/web/tasks/main.yml": `- !include "${name}"` });
    expect(await made.refused()).toContain("outside-package");
  }
});

test("an include's vars do not pass for those of the role's entry", async () => {
  const task = '- !shell { cmd: touch ran, with: { delegate_to: "{{ balancer }}" } }';
  const files = roleFiles("- !include { file: a.yml, vars: { balancer: db } }", { "tasks/a.yml": task });
  const made = await withSharedRole({ ...files, ...localHosts({ web: ["web"], other: ["lb", "db"] }) });
  made.write({ "site.yml": "- { name: p, groups: [web], roles: [{ role: acme::web, vars: { balancer: lb } }] }" });
  expect(await made.refused(["-i", "inventory"])).toContain("cannot act on db");
});

test("its rescue does not get the result of the project's handler", async () => {
  const tasks = `- !block
  tasks: [!shell { cmd: "true", and: { notify: h } }, !flush_handlers {}]
  rescue: [!echo { msg: "<{{ failed_result.out }}>" }]`;
  const more = "handlers: [!shell { cmd: echo private; false, with: { subscribe: h } }]";
  expect((await (await withSharedRole(roleFiles(tasks), { more })).apply()).echoed).toEqual(["<>"]);
});
