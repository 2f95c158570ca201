import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { binFirst, failure, IGNORE_ERRORS, sh, task, tree, wrap } from "../support/alternate-root.js";
import { aptRoot, dnfRoot, pacmanRoot, zypperRoot } from "../support/package-roots.js";
import { onHost, TRANSPORTS } from "../support/playbooks.js";

// SQLite's side files and the tools' locks come with any read, and dnf makes its scratch folder inside the root.
// zypper derives AutoInstalled from its history when it first reads one, and dnf's first use makes its state files.
const INCIDENTAL =
  /-(shm|wal)$|AutoInstalled$|\.lock$|\.pid$|^(tmp|run|var\/run|var\/tmp)(\/|$)|^var\/(cache|cache\/dnf(\/expired_repos.json)?|lib\/dnf(\/history.sqlite)?)$/;

async function withPackages(context, transport, tag, prepare) {
  const host = await onHost(context, transport, { env: binFirst });
  prepare(context, host.made);
  const demo = (keys) => task(tag, { package: "demo", ...keys });
  const snapshot = () => tree(host.made.path("root"), INCIDENTAL);
  return {
    made: host.made,
    plan: (keys) => host.plan(demo(keys)),
    apply: (keys) => host.apply(demo(keys)),
    results: async (command, ...tasks) => (await host.run(command, tasks.map(demo).join(""))).results,
    converge: (keys) => host.converge(demo(keys), { snapshot }),
    installed: () => host.made.has("root/opt/demo") && host.made.read("root/opt/demo"),
  };
}

const TOOLS = [
  { tag: "apt", prepare: aptRoot, old: "1:1.0-1", upgrade: "version: 1:1.0-1 -> 1:2.0-1" },
  { tag: "dnf", prepare: dnfRoot, old: "1.0", upgrade: "version: 1.0-1 -> 2.0-1" },
  { tag: "zypper", prepare: zypperRoot, old: "1.0-1", upgrade: "version: 1.0-1 -> 2.0-1" },
  { tag: "pacman", prepare: pacmanRoot, old: "1.0-1", upgrade: "version: 1.0-1 -> 2.0-1" },
];

describe.each(TOOLS)("$tag", ({ tag, prepare, old, upgrade }) => {
  test.for(TRANSPORTS)("installs a version, updates and removes (%s)", async (transport, context) => {
    const { converge, installed } = await withPackages(context, transport, tag, prepare);
    expect(await converge({ version: old })).toMatchObject({ status: "created" });
    expect(installed()).toBe("1.0");
    const updated = await converge({ update: true });
    expect(updated).toMatchObject({ status: "modified", fields: ["version"], diff: expect.stringContaining(upgrade) });
    expect(installed()).toBe("2.0");
    expect(await converge({ remove: true })).toMatchObject({ status: "removed" });
    expect(installed()).toBe(false);
  });

  test("knows a package by a name it provides, moves it down, and fails on an unknown one", async (context) => {
    const { results, installed } = await withPackages(context, "local", tag, prepare);
    const alias = { package: "demo-alias" };
    const applied = await results(
      "apply",
      alias,
      alias,
      { ...alias, remove: true },
      { version: old },
      { package: "dem." },
    );
    expect(applied.map(({ status }) => status)).toEqual(["created", "matched", "matched", "modified", "failed"]);
    expect(installed()).toBe("1.0");
  });
});

test.for(TOOLS)("$tag plans only what the index offers, unless it may yet change", async (tool, context) => {
  const { results } = await withPackages(context, "local", tool.tag, tool.prepare);
  const later = { package: "later", ...IGNORE_ERRORS };
  expect(await results("plan", later, { version: "9-1", ...IGNORE_ERRORS }, {}, later)).toMatchObject([
    failure("cannot install"),
    failure("cannot install"),
    { status: "created" },
    { status: "unknown", message: expect.stringContaining("known at apply") },
  ]);
});

test.for(TOOLS.slice(0, 3))("$tag plans the removal of each package that would go", async (tool, context) => {
  const { plan, apply, converge } = await withPackages(context, "local", tool.tag, tool.prepare);
  await apply({});
  expect((await plan({ remove: true })).diff).not.toContain("also");
  await apply({ package: "shop", ...(tool.tag !== "apt" && { version: "2.0" }) });
  expect((await plan({ package: "rival" })).diff).toBe("package: rival\nalso removes: shop");
  expect((await converge({ remove: true })).diff).toMatch(/\nalso removes: shop$/);
  expect(await plan({ package: "shop", remove: true })).toMatchObject({ status: "matched" });
});

test("pacman's plan fails, as its apply does, on removing what another package needs", async (context) => {
  const { plan, apply } = await withPackages(context, "local", "pacman", pacmanRoot);
  await apply({ package: "shop" });
  for (const command of [plan, apply])
    expect(await command({ remove: true })).toMatchObject(failure("required by shop"));
});

test("a version is not given up for an update", async (context) => {
  const { plan } = await withPackages(context, "local", "apt", aptRoot);
  expect(await plan({ update: true, version: "1:1.0-1" })).toMatchObject(failure("`update` contradicts `version`"));
});

test("a plan goes on past a program that an earlier task may install", async (context) => {
  const { made, run } = await onHost(context, "local", { env: binFirst });
  const programs = ["dpkg-query", "rpm", "pacman", "brew", "git", "systemctl"];
  wrap(made, Object.fromEntries(programs.map((program) => [program, "exit 127"])));
  const tasks = [
    ...["apt", "dnf", "zypper", "pacman", "homebrew"].map((tag) => task(tag, { package: "demo", ...IGNORE_ERRORS })),
    task("git", { repo: "upstream", path: "clone", ...IGNORE_ERRORS }),
    task("sd_service", { service: "demo", enabled: true, ...IGNORE_ERRORS }),
  ];
  const { results } = await run("plan", [...tasks, task("shell", { cmd: "true" }), ...tasks].join(""));
  expect(results).toMatchObject([
    ...tasks.map(() => failure("is not installed on the host")),
    { status: "executed" },
    ...tasks.map(() => ({ status: "unknown" })),
  ]);
});

describe("apt", () => {
  test("finishes a package whose installation stopped halfway", async (context) => {
    const { made, apply, converge, installed } = await withPackages(context, "local", "apt", aptRoot);
    made.write({ "root/fail": "" });
    expect(await apply({})).toMatchObject({ status: "failed", message: expect.stringContaining("post-installation") });
    rmSync(made.path("root/fail"));
    expect((await converge({})).diff).toContain("state: half-configured -> installed");

    sh(made, "rm root/opt/demo; sed -i 's/ok installed/reinstreq half-installed/' root/var/lib/dpkg/status");
    expect(await apply({})).toMatchObject({ status: "created" });
    expect(installed()).toBe("2.0");
  });

  test("leaves a held package and an edited conffile alone; a conffile is not an installation", async (context) => {
    const { made, plan, apply, installed } = await withPackages(context, "local", "apt", aptRoot);
    sh(made, "apt-get -y install demo=1:1.0-1; sed -i 's/Status: install/Status: hold/' root/var/lib/dpkg/status");
    expect(await plan({ update: true })).toMatchObject({ status: "matched" });

    sh(made, "sed -i 's/Status: hold/Status: install/' root/var/lib/dpkg/status; printf mine >root/etc/demo.conf");
    expect(await apply({ update: true })).toMatchObject({ status: "modified" });
    expect(installed()).toBe("2.0");
    await apply({ remove: true });
    expect(made.read("root/etc/demo.conf")).toBe("mine");
    expect(await plan({})).toMatchObject({ status: "created" });
  });

  test("refuses a name that apt would not take as one, before any task runs", async (context) => {
    const { made, run } = await onHost(context, "local", { env: binFirst });
    wrap(made, { "dpkg-query": "exit 9" });
    const names = ["--purge", "lib*", "demo-"];
    const { code, stderr, results } = await run("plan", names.map((name) => task("apt", { package: name })).join(""));
    expect([code, results, stderr.match(/no wildcards|a dash after/g)]).toEqual([
      1,
      [],
      ["no wildcards", "no wildcards", "a dash after"],
    ]);
  });
});

test("yum is dnf's module, and a plan with no cache sees an update without filling one", async (context) => {
  const { made, plan, results } = await withPackages(context, "local", "yum", dnfRoot);
  const file = { package: made.path("repository/noarch/demo-1.0-1.noarch.rpm") };
  expect(await results("apply", file, file)).toMatchObject([{ status: "created" }, { status: "matched" }]);
  rmSync(made.path("root/var/cache/dnf"), { recursive: true });
  expect((await plan({ update: true })).diff).toContain("version: 1.0-1 -> 2.0-1");
  expect(tree(made.path("root/var/cache")).join()).not.toContain("repomd.xml");
});

test("pacman keeps to the repository that is named", async (context) => {
  const { results, installed } = await withPackages(context, "local", "pacman", pacmanRoot);
  const [old, recent] = ["old/demo", "new/demo"].map((name) => ({ package: name, update: true }));
  const applied = await results("apply", old, old, recent, old);
  expect(applied.map(({ status }) => status)).toEqual(["created", "matched", "modified", "matched"]);
  expect(installed()).toBe("2.0");
});

test("pacman upgrades one package, not the system", async (context) => {
  const { made, apply } = await withPackages(context, "local", "pacman", pacmanRoot);
  sh(made, "pacman --sync --noconfirm old/demo old/other");
  expect(await apply({ update: true })).toMatchObject({ status: "modified" });
  expect(sh(made, "pacman --query")).toBe("demo 2.0-1\nother 1.0-1");
});

/** A brew with one formula, demo@2, and one cask, viewer. `root/offered` is the version of both. */
function scriptedBrew(_context, made) {
  made.write({ "root/offered": "2.0" });
  wrap(made, {
    brew: `[ "$HOMEBREW_NO_AUTO_UPDATE$NONINTERACTIVE$HOMEBREW_NO_AUTOREMOVE" = 111 ] || exit 9
cd "$project/root"; for name; do :; done
case $name in demo@2 | viewer) ;; *) echo "Error: No available formula with the name \\"$name\\"." >&2; exit 1 ;; esac
offered=$(cat offered) have=$(cat "$name" 2>/dev/null) outdated=false kegs= app=null
[ -z "$have" ] || { kegs="{\\"version\\":\\"$have\\"}" app="\\"$have\\""; [ "$have" = "$offered" ] || outdated=true; }
case $1:$name in
  install:* | upgrade:*) [ -e stuck ] || cp offered "$name" ;;
  uninstall:*) rm "$name" ;;
  info:viewer) printf '{"formulae":[],"casks":[{"installed":%s,"version":"%s","outdated":%s}]}' $app $offered $outdated ;;
  info:*) printf '{"formulae":[{"installed":[%s],"versions":{"stable":"%s"},"revision":0,"outdated":%s}],"casks":[]}' \\
    "$kegs" $offered $outdated ;;
esac`,
  });
}

describe("homebrew, against a scripted brew", () => {
  test.for(TRANSPORTS)("installs name@version, updates and removes (%s)", async (transport, context) => {
    const { made, converge } = await withPackages(context, transport, "homebrew", scriptedBrew);
    expect(await converge({ version: "2" })).toMatchObject({ status: "created" });
    made.write({ "root/offered": "2.1" });
    expect((await converge({ version: "2", update: true })).diff).toContain("version: 2.0 -> 2.1");
    expect(made.read("root/demo@2")).toBe("2.1");
    expect(await converge({ version: "2", remove: true })).toMatchObject({ status: "removed" });
  });

  test("plans a formula of a tap to come, and fails if an upgrade does nothing", async (context) => {
    const { made, plan, apply } = await withPackages(context, "local", "homebrew", scriptedBrew);
    expect(await plan({ package: "acme/tools/later" })).toMatchObject({ status: "created" });
    expect(await plan({ package: "unknown" })).toMatchObject(failure("cannot install"));
    made.write({ "root/viewer": "1.0", "root/stuck": "" });
    expect((await apply({ package: "viewer", update: true })).message).toContain("did not make the change");
  });
});
