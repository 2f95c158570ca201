import { chmodSync, rmSync, statSync } from "node:fs";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { roleFiles, withSharedRole } from "../support/shared-roles.js";

const BINARY = Buffer.from([0, 255, 13, 10]);

test("a packed role has folders, archives, includes, data and type aliases, under an Alias", async () => {
  const tasks = `- !copy {src: site/, dest: flat}
- !copy {src: site, dest: nested}
- !directory {path: app}
- !unarchive {src: app.zip, dest: app}
- !include more.yml`;
  const made = await withSharedRole({
    ...roleFiles(tasks, {
      "files/site/bin/run": "#!/bin/sh",
      "files/site/logo": BINARY,
      "files/app.zip": zipSync({ version: Buffer.from("1") }),
      "tasks/more.yml": "- !echo {msg: !Call [lookup, port, Acme::Port]}",
      "data/common.yaml": "port: 80",
    }),
    "acme/src/index.js": 'export default { prefix: "Acme", types: { Port: "Integer[1, 1024]" } };',
  });
  chmodSync(made.path("acme/roles/web/files/site/bin/run"), 0o755);
  await made.succeed("plugin pack acme --out acme.tgz");
  rmSync(made.path("acme"), { recursive: true });
  made.write({
    "kombustion.yaml": "Plugins: {acme: {Name: ./acme.tgz, Alias: Ours, Allow: [commands]}}",
    "site.yml": made.read("site.yml").replace("acme::", "ours::"),
  });
  await made.succeed("lock");
  await made.succeed("plan site.yml --out plan.json");
  const { echoed, stderr } = await made.apply(["--expect", "plan.json"]);
  expect(echoed.at(-1), stderr).toBe("80");
  expect([made.bytes("flat/logo"), made.bytes("nested/site/logo"), made.read("app/version")]).toEqual([
    BINARY,
    BINARY,
    "1",
  ]);
  expect(["bin/run", "logo"].map((file) => statSync(made.path(`flat/${file}`)).mode & 0o100)).toEqual([0o100, 0]);
  expect((await made.apply()).statuses).toEqual(["matched", "matched", "matched", "matched", "passive"]);
});

test.each([
  '- !copy {src: "{{ here }}/files/", dest: out}',
  "- !copy {src: ../../../../files/, dest: out}",
  '- !unarchive {src: "{{ here }}/files/a.zip", dest: .}',
])("no module takes a source from outside the package: %s", async (task) => {
  const made = await withSharedRole({ ...roleFiles(task), "files/a.zip": zipSync({ out: BINARY }) });
  expect(await made.refused(["--extra-vars", JSON.stringify({ here: made.directory })])).toContain("outside-package");
  expect(made.has("out")).toBe(false);
});

test("a folder can be handed over, but not the project as a whole", async () => {
  const files = { ...roleFiles('- !copy {src: "{{ site }}", dest: out}'), "files/shop/index": "shop" };
  const made = await withSharedRole(files, { entry: "{role: acme::web, vars: {site: shop/}}" });
  await made.succeed("apply site.yml");
  expect(made.read("out/index")).toBe("shop");
  made.write({ "site.yml": made.read("site.yml").replace("shop/", `${made.directory}/`) });
  expect(await made.refused()).toContain("outside-package");
});
