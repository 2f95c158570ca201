import { describe, expect, test } from "vitest";
import { failure, sh, task, tree } from "../support/alternate-root.js";
import { aptRoot, dnfRoot, pacmanRoot, zypperRoot } from "../support/package-roots.js";
import { withPackages } from "./packages.cases.js";

// Unless shop is pinned, dnf installs rival, which obsoletes it.
const TOOLS = [
  { tag: "apt", prepare: aptRoot, old: "1:1.0-1", recent: "1:2.0-1", shop: "1" },
  { tag: "dnf", prepare: dnfRoot, old: "1.0-1", recent: "2.0-1", shop: "2.0-1", named: "shop=2.0" },
  { tag: "zypper", prepare: zypperRoot, old: "1.0-1", recent: "2.0-1", shop: "2.0-1" },
  { tag: "pacman", prepare: pacmanRoot, old: "1.0-1", recent: "2.0-1", shop: "2.0-1" },
];

describe.each(TOOLS)("$tag", ({ tag, prepare, old, recent, shop, named = "shop" }) => {
  test("a list is installed, updated and removed as a whole, or not at all", async (context) => {
    const { made, plan, apply, converge, installed } = await withPackages(context, "local", tag, prepare);
    expect(await plan({ package: ["demo", "typo"] })).toMatchObject(failure("typo"));
    expect(await apply({ package: ["demo", "typo"] })).toMatchObject(failure("typo"));
    expect(installed()).toBe(false);
    expect((await plan({ package: [named] })).diff).toBe(`shop: (none) -> ${shop}\nalso installs: demo ${recent}`);

    await apply({ package: [`demo=${old}`] });
    expect(installed()).toBe("1.0");
    made.write({ [`bin/${tag === "apt" ? "apt-get" : tag}`]: logged(made, tag) });
    expect(await converge({ package: ["demo", named], update: true })).toMatchObject({
      status: "created",
      diff: `shop: (none) -> ${shop}\ndemo: ${old} -> ${recent}`,
    });
    expect(installed()).toBe("2.0");
    expect(made.read("changes")).toBe("change\n");

    const removed = await converge({ package: ["demo", "absent", "shop"], remove: true });
    expect(removed.diff).toBe(`demo: ${recent} -> (none)\nshop: ${shop} -> (none)`);
    expect([installed(), made.read("changes")]).toEqual([false, "change\nchange\n"]);
  });
});

/** The tool's wrapper, made to note each run that may change a package. */
function logged(made, tag) {
  const note = `case "$*" in *--simulate* | *--xmlout* | *--print* | *--query* | *--deptest* | *--assumeno* | *check-update*) ;;
  *) echo change >>"${made.path("changes")}" ;; esac\n`;
  return made.read(`bin/${tag === "apt" ? "apt-get" : tag}`).replace("\n", () => `\n${note}`);
}

test.for(TOOLS.slice(0, 2))("$tag leaves a pinned package alone while it updates the rest", async (tool, context) => {
  const { converge, installed } = await withPackages(context, "ssh", tool.tag, tool.prepare);
  await converge({ package: [`demo=${tool.old}`, tool.named ?? "shop"], update: true });
  expect(installed()).toBe("1.0");
  expect((await converge({ package: [`demo=${tool.old}`, "rival"] })).diff).toMatch(/^rival: .*\nalso removes: shop$/);
});

test("pacman refreshes only together with an upgrade of the whole system", async (context) => {
  const { made, run, apply, converge } = await withPackages(context, "local", "pacman", pacmanRoot);
  sh(made, "pacman --sync --noconfirm old/demo old/other; rm root/db/sync/new.db");
  const keys = { update_cache: true, upgrade: true };
  const databases = tree(made.path("root/db/sync"));
  expect(await apply({ ...keys, package: ["shop", "typo"] })).toMatchObject(failure("typo"));
  expect(tree(made.path("root/db/sync"))).toEqual(databases);

  const planned = await run("plan", task("pacman", { ...keys, package: "shop" }));
  expect(planned.results[0].diff).toBe("shop: (none) -> 2.0-1\ndemo: 1.0-1 -> 2.0-1\nother: 1.0-1 -> 2.0-1");
  await converge({ upgrade: true, cache_valid_time: 3600, package: "shop" });
  expect(sh(made, "pacman --query")).toBe("demo 2.0-1\nother 2.0-1\nshop 2.0-1");
});
