import { describe, expect, test } from "vitest";
import { binFirst, failure, IGNORE_ERRORS, sh, task, tree, wrap } from "../support/alternate-root.js";
import { onHost, TRANSPORTS } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";

const STATIC_UNIT = "[Service]\nExecStart=/bin/true\n";

// Unit files are the real systemctl's. Only a running systemd can start a unit, so that part is scripted.
const SYSTEMCTL = `for verb; do case $verb in -*) ;; *) break ;; esac; done
cd "$project/root"
case $verb in
  is-active) cat state; grep -qx active state ;;
  start | restart) if [ -e broken ]; then echo "Job failed." >&2; exit 1; fi; echo active >state; echo $verb >>calls ;;
  stop) echo inactive >state; echo $verb >>calls ;;
  daemon-reload) rm booted; echo $verb >>calls ;;
  show) if [ -e booted ]; then cat booted; else exec "$real" --root="$project/root" "$@"; fi ;;
  *) exec "$real" --root="$project/root" "$@" ;;
esac`;

const READLINK = `case $1 in */systemd/system/*) exec "$real" "$project/root$1" ;; *) exec "$real" "$@" ;; esac`;

async function systemd(context, transport) {
  requireProgram(context, "systemctl", "systemd");
  const files = {
    "root/usr/lib/systemd/system/demo.service": `${STATIC_UNIT}[Install]\nWantedBy=multi-user.target\nAlias=other.service\n`,
    "root/usr/lib/systemd/system/fixed.service": STATIC_UNIT,
    "root/state": "inactive\n",
  };
  const host = await onHost(context, transport, { files, env: binFirst });
  wrap(host.made, { systemctl: SYSTEMCTL, readlink: READLINK });
  const demo = (keys) => task("sd_service", { service: "demo", ...keys });
  return {
    made: host.made,
    plan: (keys) => host.plan(demo(keys)),
    apply: (keys) => host.apply(demo(keys)),
    results: async (command, ...tasks) => (await host.run(command, tasks.map(demo).join(""))).results,
    converge: (keys) => host.converge(demo(keys), { snapshot: () => tree(host.made.path("root")) }),
  };
}

describe("sd_service", () => {
  test.for(TRANSPORTS)("enables and starts, then disables and stops (%s)", async (transport, context) => {
    const { made, converge } = await systemd(context, transport);
    const up = await converge({ enabled: true, started: true });
    expect(up).toMatchObject({ status: "modified", fields: ["enable", "start"] });
    expect(up.diff).toContain("boot: disabled -> enabled");
    expect(sh(made, "systemctl is-enabled demo")).toBe("enabled");
    expect(await converge({ enabled: false, started: false })).toMatchObject({ fields: ["disable", "stop"] });
    expect(made.read("root/calls")).toBe("start\nstop\n");
  });

  test("restart starts a stopped unit, restarts a running one, and shows a failure", async (context) => {
    const { made, apply } = await systemd(context, "local");
    expect(await apply({ restart: true })).toMatchObject({ fields: ["start"] });
    expect(await apply({ restart: true, started: true })).toMatchObject({ fields: ["restart"] });
    expect(made.read("root/calls")).toBe("start\nrestart\n");
    made.write({ "root/broken": "" });
    expect(await apply({ restart: true })).toMatchObject({ status: "failed", message: expect.stringMatching(/Job f/) });
  });

  test("a unit whose file has changed is reloaded before it is started or restarted", async (context) => {
    const { made, plan, apply } = await systemd(context, "local");
    for (const verb of ["start", "restart"]) {
      made.write({ "root/booted": "NeedDaemonReload=yes\n" });
      expect(await plan({ restart: true })).toMatchObject({ fields: ["daemon-reload", verb] });
      await apply({ restart: true });
    }
    expect(made.read("root/calls")).toBe("daemon-reload\nstart\ndaemon-reload\nrestart\n");
  });

  test("a link under /run is not enough", async (context) => {
    const { made, plan, converge } = await systemd(context, "local");
    sh(made, "systemctl enable --runtime demo");
    expect(await plan({ service: "other", enabled: true })).toMatchObject({ fields: ["enable"] });
    expect(await plan({ enabled: true })).toMatchObject({ fields: ["enable"] });
    expect(await converge({ enabled: false })).toMatchObject({ fields: ["disable"] });
  });

  test.for(["usr/lib", "etc"])("an alias in /%s stands for the unit behind it", async (top, context) => {
    const { made, plan, apply, converge } = await systemd(context, "local");
    sh(made, `mkdir -p root/${top}/systemd/system`);
    sh(made, `ln -s /usr/lib/systemd/system/demo.service root/${top}/systemd/system/second.service`);
    expect(sh(made, "systemctl is-enabled second")).toBe("alias");
    expect(await converge({ service: "second", enabled: true })).toMatchObject({ fields: ["enable"] });
    expect(sh(made, "systemctl is-enabled demo")).toBe("enabled");
    expect(await plan({ service: "other.service", enabled: true })).toMatchObject({ status: "matched" });
    expect(await apply({ service: "second", enabled: false })).toMatchObject({ fields: ["disable"] });
    expect(sh(made, "systemctl is-enabled demo || true")).toBe("disabled");
  });

  test("a running systemd names the unit behind an alias, and one that is not found is never matched", async (context) => {
    const { made, plan } = await systemd(context, "local");
    sh(made, "ln -s demo.service root/usr/lib/systemd/system/second.service");
    wrap(made, { readlink: "exit 1" });
    for (const enabled of [true, false])
      expect(await plan({ service: "second", enabled })).toMatchObject({ fields: [enabled ? "enable" : "disable"] });
    made.write({ "root/booted": "Id=demo.service\n" });
    expect(await plan({ service: "second", enabled: false })).toMatchObject({ status: "matched" });
  });

  test("a static unit can only be started, and a masked one only stopped", async (context) => {
    const { made, results } = await systemd(context, "local");
    sh(made, "systemctl mask demo");
    expect(
      await results(
        "plan",
        { service: "fixed", enabled: true, ...IGNORE_ERRORS },
        { started: true, ...IGNORE_ERRORS },
        { started: false, enabled: false },
        { service: "fixed", started: true },
      ),
    ).toMatchObject([failure("is static"), failure("is masked"), { status: "matched" }, { fields: ["start"] }]);
  });

  test("a missing unit fails, but not in a plan where an earlier task may install it", async (context) => {
    const { results } = await systemd(context, "local");
    const later = { service: "-later", enabled: true, started: true, ...IGNORE_ERRORS };
    const tasks = [later, { enabled: true }, later];
    const [missing, changed] = [failure("no such unit"), { status: "modified" }];
    expect(await results("plan", ...tasks)).toMatchObject([missing, changed, { status: "unknown" }]);
    expect(await results("apply", ...tasks)).toMatchObject([missing, changed, missing]);
  });
});
