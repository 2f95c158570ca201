import { expect, test } from "vitest";
import { failure, IGNORE_ERRORS, task } from "../support/alternate-root.js";
import { onServers } from "./servers.fixtures.js";

const RELOADS = "ExecReload=/bin/sh -c 'echo reloaded >>/run/demo.log'";

async function withUnit(context, lines) {
  const { servers, run } = await onServers(context);
  const sh = (script) => servers.sh("web1", script).trim();
  const write = (more) =>
    sh(`cat >/etc/systemd/system/demo.service <<'END'\n[Service]\nExecStart=/bin/sleep 999\n${more}\nEND`);
  write(lines);
  /** Plans and then applies one task, and expects the same of both. */
  async function apply(keys) {
    const tasks = task("sd_service", { service: "demo", ...keys });
    const before = sh("systemctl show -p MainPID,NeedDaemonReload demo");
    const [{ status, fields }] = (await run("plan", tasks)).results;
    expect(sh("systemctl show -p MainPID,NeedDaemonReload demo")).toBe(before);
    const [applied] = (await run("apply", tasks)).results;
    expect([applied.status, applied.fields]).toEqual([status, fields]);
    return applied;
  }
  return { sh, write, apply, run, pid: () => sh("systemctl show -p MainPID --value demo") };
}

test("reload starts a stopped unit and keeps a running one's process, which restart replaces", async (context) => {
  const { sh, apply, pid } = await withUnit(context, RELOADS);
  expect(await apply({ reload: true })).toMatchObject({ fields: ["start"] });
  const first = pid();
  expect(await apply({ reload: true })).toMatchObject({ status: "modified", fields: ["reload"] });
  expect([pid(), sh("cat /run/demo.log")]).toEqual([first, "reloaded"]);
  expect(await apply({ restart: true })).toMatchObject({ fields: ["restart"] });
  expect(pid()).not.toBe(first);
  expect(await apply({ started: false })).toMatchObject({ fields: ["stop"] });
  expect(pid()).toBe("0");
});

test("a unit that cannot reload is an error, until its file says how", async (context) => {
  const { sh, write, apply } = await withUnit(context, "");
  sh("systemctl start demo");
  expect(await apply({ reload: true })).toMatchObject(failure("cannot reload"));
  write(RELOADS);
  expect(await apply({ reload: true })).toMatchObject({ fields: ["daemon-reload", "reload"] });
  expect(sh("cat /run/demo.log")).toBe("reloaded");
});

test("daemon_reload always runs, and is a change only for a unit whose file changed", async (context) => {
  const { sh, write, apply, run } = await withUnit(context, "");
  sh("systemctl start demo");
  write(RELOADS);
  expect(await apply({ daemon_reload: true, started: true })).toMatchObject({ fields: ["daemon-reload"] });
  expect(await apply({ daemon_reload: true, started: true })).toMatchObject({ status: "passive" });
  write("");
  expect(await apply({ daemon_reload: true, service: undefined })).toMatchObject({ status: "passive" });
  expect(sh("systemctl show -p CanReload --value demo")).toBe("no");

  sh("mkdir /mnt/scratch; echo 'none /mnt/scratch tmpfs noauto' >>/etc/fstab");
  const generated = await apply({ daemon_reload: true, service: "mnt-scratch.mount", started: true });
  expect(generated).toMatchObject({ status: "modified", fields: ["daemon-reload", "start"] });
  const missing = task("sd_service", { service: "none", daemon_reload: true, started: true, ...IGNORE_ERRORS });
  expect((await run("apply", missing)).results).toMatchObject([failure("no such unit")]);

  const content = "[Service]\nExecStart=/bin/sleep 99\n[Install]\nWantedBy=multi-user.target\n";
  const fresh =
    task("copy", { content, dest: "/etc/systemd/system/fresh.service" }) +
    task("sd_service", { service: "fresh", daemon_reload: true, enabled: true, started: true });
  expect((await run("plan", fresh)).statuses).toEqual(["created", "unknown"]);
  expect((await run("apply", fresh)).results.at(-1).fields).toEqual(expect.arrayContaining(["enable", "start"]));
});
