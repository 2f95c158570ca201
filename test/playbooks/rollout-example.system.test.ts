import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runEvents } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";
import { project, ROOT } from "../support/project.js";
import { startServers } from "../support/servers.js";

const EXAMPLE = join(ROOT, "examples/rollout");
const WEB = ["web1", "web2", "web3", "web4"];

test("the example has no !shell", () => {
  const files = readdirSync(EXAMPLE, { recursive: true }).filter((name) => name.endsWith(".yml"));
  expect(files).toContain("site.yml");
  for (const name of files) expect(readFileSync(join(EXAMPLE, name), "utf8")).not.toMatch(/!shell|!external/);
});

test("the example rolls out over SSH, and stops at a server that fails", { timeout: 240_000 }, async (context) => {
  requireProgram(context, "nginx", "nginx");
  requireProgram(context, "curl", "curl");
  const servers = await startServers(context, [...WEB, "lb1"]);
  // The servers can reach no mirror, and have the packages already.
  for (const name of [...WEB, "lb1"]) servers.sh(name, "rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/*");
  const made = project();
  cpSync(EXAMPLE, made.directory, { recursive: true });
  const flags = ["site.yml", "-i", "inventory", "--ssh-config", servers.sshConfig, "--user", "admin"];
  const run = (command, ...more) => runEvents(made, [command, ...flags, ...more], { ownProcess: true });
  const releases = () => WEB.map((name) => /release (\S+)/.exec(servers.sh("lb1", `curl -sf ${name}:8080`))[1]);
  const changes = ({ statuses }) => statuses.filter((status) => !["matched", "passive", "skipped"].includes(status));

  const plan = await run("plan", "--exit-code");
  expect(plan.code, plan.stdout).toBe(2);
  expect(plan.stdout).toContain(`+    server ${servers.addresses.web4}:8080 weight=1; # web4`);
  expect(servers.sh("web1", "systemctl is-active nginx || ls /srv")).toBe("inactive");

  const first = await run("apply");
  expect(first.code, first.stdout).toBe(0);
  expect(releases()).toEqual(["1.0", "1.0", "1.0", "1.0"]);
  expect(changes(await run("apply"))).toEqual([]);

  // nginx cannot enter the new release's folder on web2.
  servers.sh("web2", "mkdir -m 700 /srv/shop/1.1");
  made.write({ "inventory/group_vars/web": { release: 1.1, port: 8080 } });
  const failed = await run("apply");
  expect(failed.code).toBe(1);
  expect(failed.recap).toMatchObject({ failed: ["web2"], notStarted: ["lb1", "web3", "web4"], pending: [] });
  expect(failed.results.at(-1).message).toMatch(/Release 1.1 did not come up.*403/s);
  expect(releases()).toEqual(["1.1", "1.0", "1.0", "1.0"]);
  expect(servers.sh("web2", "systemctl restart nginx && curl -sf localhost:8080")).toContain("release 1.0");
  expect(servers.sh("web3", "ls /srv/shop")).toBe("1.0");

  servers.sh("web2", "chmod 755 /srv/shop/1.1");
  expect((await run("apply")).code).toBe(0);
  expect(releases()).toEqual(["1.1", "1.1", "1.1", "1.1"]);
  expect(servers.sh("lb1", "curl -sf localhost")).toContain("release 1.1");
  const settled = await run("plan", "--exit-code");
  expect(settled.code, settled.stdout).toBe(0);
});
