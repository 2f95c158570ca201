import { expect, test } from "vitest";
import { SECRET } from "../support/functions.js";
import { localHosts } from "../support/playbooks.js";
import { roleFiles, withSharedRole } from "../support/shared-roles.js";

const FLAGS = ["-i", "inventory", "--threads", "1"];

function withRole(tasks, entry = "acme::web") {
  return withSharedRole({
    ...roleFiles(tasks),
    ...localHosts({ web: ["a", "b"], db: ["db1"] }),
    "inventory/group_vars/all": `{ port: 1, token: !Call [sensitive, ${SECRET}] }`,
    "site.yml": `- { name: test, groups: [web], roles: [${entry}] }`,
  });
}

test.each(["b", "db1"])("a shared role needs the secrets grant for a secret of the host %s", async (host) => {
  const made = await withRole(`- !shell { cmd: "echo {{ hostvars.${host}.port }} {{ hostvars.${host}.token }}" }`);
  expect(await made.refused(FLAGS)).toContain("Reading token, which holds a secret");
  expect((await made.allow("commands", "secrets").apply(FLAGS)).code).toBe(0);
});

test("the project can hand over another host's secret", async () => {
  const made = await withRole(
    '- !shell { cmd: "echo {{ key }}" }',
    "{ role: acme::web, vars: { key: !Var hostvars.db1.token } }",
  );
  expect((await made.apply(FLAGS)).code).toBe(0);
});

test("a shared role reads what it set on another host, as that was before the task", async () => {
  const made = await withRole(`- !set { vars: { n: "{{ inventory_hostname }}" } }
- !set { vars: { n: "{{ hostvars.a.n }}+" } }
- !echo { msg: "{{ hostvars.b.n }}" }`);
  expect((await made.apply(FLAGS)).echoed).toEqual(["a+", "a+"]);
});
