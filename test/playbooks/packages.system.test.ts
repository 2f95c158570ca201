import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure, IGNORE_ERRORS, sh, tree } from "../support/alternate-root.js";
import { aptRoot, dnfRoot, pacmanRoot, zypperRoot } from "../support/package-roots.js";
import { TRANSPORTS } from "../support/playbooks.js";
import { homebrewCases, withPackages } from "./packages.cases.js";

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

describe("homebrew, against a scripted brew", () => {
  homebrewCases("ssh");
});
