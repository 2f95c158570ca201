import { describe, expect, test } from "vitest";
import { failure, task } from "../support/alternate-root.js";
import { requireProgram, requireRoot } from "../support/prerequisites.js";
import { pathWithMounts } from "./connections/fixtures.js";
import { recursionCases, withSetup } from "./directories.cases.js";

test("the parents that a task makes get its owner and group, and no others do", async (context) => {
  requireRoot(context);
  const { sh, apply, converge } = await withSetup(context, "mkdir home");
  const attributes = { owner: "54321", group: "54322", mode: "0o700" };
  await converge(task("directory", { path: "root/home/apps/it's//shop", attributes }));
  expect(sh("stat -c '%u:%g %a' home home/apps home/apps/* home/apps/*/shop").split("\n")).toEqual([
    "0:0 755",
    "54321:54322 755",
    "54321:54322 755",
    "54321:54322 700",
  ]);
  const refused = await apply(task("directory", { path: "root/other/shop", attributes: { owner: "no-such-user" } }));
  expect([refused.status, sh("ls")]).toEqual(["failed", "home\nkeep"]);
});

describe("recurse", () => {
  recursionCases("BusyBox");

  test("leaves the capabilities of a program whose owner is right", async (context) => {
    requireRoot(context);
    requireProgram(context, "setcap", "libcap2-bin");
    const { sh, converge } = await withSetup(context, "touch tool; setcap cap_net_raw+ep tool; chown 54321 keep");
    await converge(task("directory", { path: "root", recurse: true, attributes: { owner: "root" } }));
    await converge(task("file", { path: "root/tool", attributes: { owner: "root", mode: "0o750" } }));
    expect(sh("stat -c %u keep; getcap tool")).toMatch(/^0\ntool .*cap_net_raw/);
  });
});

describe("a removal", () => {
  test("does not reach into what is mounted below", async (context) => {
    const env = (made) => ({
      PATH: pathWithMounts(context, `mount --bind ${made.path("root/data")} "${made.path("root/my jail/data")}"`),
    });
    const { made, apply } = await withSetup(context, "mkdir -p data 'my jail/data'; touch data/a", env);
    expect(await apply(task("directory", { path: "root/my jail", remove: true, recurse: true }))).toMatchObject(
      failure("is mounted"),
    );
    expect(made.has("root/data/a")).toBe(true);
  });
});
