import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { roleFiles, withSharedRole } from "../support/shared-roles.js";

test("a shared role copies a folder of its package, and a second run matches", async () => {
  const files = { "files/site/index.html": "home", "files/site/bin/run": "#!/bin/sh\n" };
  const made = await withSharedRole(
    roleFiles("- !copy { src: site/, dest: a }\n- !copy { src: site, dest: b }", files),
  );
  chmodSync(made.path("acme/roles/web/files/site/bin/run"), 0o755);
  expect((await made.apply()).statuses).toEqual(["created", "created"]);
  expect([made.read("a/index.html"), made.read("b/site/index.html")]).toEqual(["home", "home"]);
  expect(statSync(made.path("a/bin/run")).mode & 0o100).toBe(0o100);
  expect((await made.apply()).statuses).toEqual(["matched", "matched"]);
});

test("it copies a folder of the project only if its entry names that", async () => {
  const files = {
    ...roleFiles('- !copy { src: "{{ site }}", dest: out }', {}, "{ site: shop/ }"),
    "files/shop/a": "a",
  };
  const made = await withSharedRole(files);
  expect(await made.refused()).toContain("no-such-source");
  const handed = await withSharedRole(files, { entry: "{ role: acme::web, vars: { site: shop/ } }" });
  await handed.apply();
  expect(handed.read("out/a")).toBe("a");
});

test("it unpacks an archive of its package", async () => {
  const made = await withSharedRole({
    ...roleFiles("- !directory { path: out }\n- !unarchive { src: app.tgz, dest: out }", { "files/app": "app" }),
  });
  execFileSync("tar", ["-czf", "app.tgz", "app"], { cwd: made.path("acme/roles/web/files") });
  await made.apply();
  expect(made.read("out/app")).toBe("app");
});

test.for([
  "!copy { src: PATH/, dest: out }",
  "!unarchive { src: PATH/a.tar, dest: . }",
  "!deb822_repository { name: a, uris: https://127.0.0.1/, suites: a, components: a, signed_by: ../../../../files/a }",
])("%s cannot read the controller", async (task) => {
  const made = await withSharedRole({ ...roleFiles(""), "files/a": "a" });
  made.write({ "acme/roles/web/tasks/main.yml": `- ${task.replace("PATH", made.path("files"))}` });
  expect(await made.refused()).toContain("outside-package");
  expect(existsSync(made.path("out"))).toBe(false);
});
