import { chmodSync, mkdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { unpack } from "../../src/host/packages/unpack.js";
import { runEvents } from "../support/playbooks.js";
import { tarball, withByteChanged } from "../support/plugins.js";
import { project } from "../support/project.js";
import { serve, startRegistry } from "../support/registry.js";
import { playWith, ROLES_ONLY, roleFiles } from "../support/shared-roles.js";

const BINARY = Buffer.from([0, 255, 13, 10, 128, 13]);
const LONG_NAME = `größe-${"x".repeat(120)}.bin`;
const KEY = `-----BEGIN OPENSSH PRIVATE KEY-----\n${"b3Bl".repeat(17)}\n-----END OPENSSH PRIVATE KEY-----\n`;

const WEB = roleFiles(
  `- !template {src: app.hb, dest: app.conf}\n- !copy {src: ${LONG_NAME}, dest: logo}\n- !external {use: probe, save: probed}\n`,
  {
    "templates/app.hb": "port {{ port }}\n",
    [`files/${LONG_NAME}`]: BINARY,
    "modules/probe": "#!/bin/sh\necho '{a: 1}'\n",
  },
  "{port: 80, release: 1.10}",
);

async function packed(made) {
  await made.succeed("plugin pack acme --out acme.tgz");
  return made.bytes("acme.tgz");
}

async function install(user, source) {
  const { stderr } = await user.succeed(["add", source, "--label", "acme"]);
  const manifest = parse(user.read("kombustion.yaml"));
  manifest.Plugins.acme.Allow = ["commands"];
  user.write({ "kombustion.yaml": manifest });
  return stderr;
}

async function expectApplied(user, flags = []) {
  for (const file of ["app.conf", "logo"]) rmSync(user.path(file), { force: true });
  const { statuses, stderr, results } = await runEvents(user, ["apply", "site.yml", ...flags]);
  expect(statuses, stderr).toEqual(["created", "created", "executed"]);
  expect([user.read("app.conf"), user.bytes("logo"), results[0].role]).toEqual(["port 80\n", BINARY, "acme::web"]);
}

describe("packing", () => {
  test("roles keep their bytes and executable bits, without litter, and pack the same anywhere", async () => {
    const made = project(WEB);
    chmodSync(made.path("acme/roles/web/modules/probe"), 0o4775);
    const archive = await packed(made);
    const files = unpack(archive, "acme.tgz");
    expect([...files.keys()].map((path) => path.replace("roles/web/", ""))).toEqual([
      "package.json",
      "dist/plugin.js",
      `files/${LONG_NAME}`,
      "modules/probe",
      "role.yml",
      "tasks/main.yml",
      "templates/app.hb",
    ]);
    expect(files.get(`roles/web/files/${LONG_NAME}`)).toEqual({ bytes: BINARY, mode: 0o644 });
    expect((await made.exec("tar", ["tvzf", "acme.tgz"])).stdout).toMatch(/^-rwxr-xr-x .*modules\/probe$/m);

    const litter = ["files/.DS_Store", "tasks/main.yml~", "tasks/.main.yml.swp", "role.yml.orig", ".git/config"];
    const other = project({
      ...WEB,
      ...Object.fromEntries(litter.map((path) => [`acme/roles/web/${path}`, "x"])),
      "acme/roles/web/tasks/main.yml": WEB["acme/roles/web/tasks/main.yml"].replaceAll("\n", "\r\n"),
    });
    chmodSync(other.path("acme/roles/web/modules/probe"), 0o755);
    chmodSync(other.path("acme/roles/web/role.yml"), 0o775);
    utimesSync(other.path("acme/roles/web/role.yml"), 1, 1);
    expect(await packed(other)).toEqual(archive);
  });

  test("a roles/ folder that has no role changes no byte of an archive", async () => {
    const made = project({
      "acme/package.json": ROLES_ONLY,
      "acme/src/index.js": 'export default { prefix: "Acme" };',
    });
    const before = await packed(made);
    made.write({ "acme/roles/admin.json": "{}", "acme/roles/db/tasks/main.yml": "[]" });
    expect((await made.succeed("plugin pack acme --out acme.tgz")).stderr).toContain("roles/db has no role.yml");
    expect(made.bytes("acme.tgz")).toEqual(before);
  });

  test.each([
    ["a key", { "files/deploy": KEY }, /files\/deploy cannot be packed: it holds credentials/],
    ["a key in data", { "data/common.yaml": `key: ${JSON.stringify(KEY)}` }, /it holds credentials/],
    ["a .env", { "files/.env": "A=1" }, /files\/.env cannot be packed/],
    ["an unknown module", { "tasks/main.yml": "- !echo {msg: a}\n- !cpoy {}" }, /acme\/roles\/web\/tasks\/main.yml:2:/],
    [
      "a missing file",
      { "tasks/main.yml": "- !copy {src: nope, dest: a}" },
      /There is no file acme\/roles\/web\/files\/nope/,
    ],
    ["broken data", { "data/os/Other.yaml": "a: [" }, /data\/os\/Other.yaml:1:/],
    ...[{ path: "../../../../x.yaml" }, { glob: "{a,../../x}.yaml" }, { datadir: "/etc", path: "%{a}.yaml" }].map(
      (level) => [
        `the level ${JSON.stringify(level)}`,
        { "hiera.yaml": { version: 5, hierarchy: [{ name: "L", ...level }] } },
        /only inside its own folder.*hiera.yaml:/s,
      ],
    ),
    ["a broken template", { "templates/app.hb": "\n{{#if a}}" }, /templates\/app.hb:2:/],
    ["a misspelt default", { "templates/app.hb": "{{ relaese }}" }, /Did you mean release/],
    ["a path out of the package", { "tasks/main.yml": "- !copy {src: /etc/passwd, dest: a}" }, /outside the roles/],
  ])("%s stops the pack", async (_, files, message) => {
    const made = project(WEB).write(
      Object.fromEntries(Object.entries(files).map(([path, text]) => [`acme/roles/web/${path}`, text])),
    );
    expect(await made.fail("plugin pack acme --out acme.tgz")).toMatch(message);
    expect(made.has("acme.tgz")).toBe(false);
  });

  test("a link and a private file stop the pack, and a template of a .env does not", async () => {
    const made = project({ ...WEB, "acme/roles/web/templates/app.env": "A={{ a }}", "acme/roles/web/files/own": "x" });
    await packed(made);
    chmodSync(made.path("acme/roles/web/files/own"), 0o600);
    expect(await made.fail("plugin pack acme")).toContain("not everyone may read it");
    symlinkSync(made.path("acme/package.json"), made.path("acme/roles/web/files/link"));
    expect(await made.fail("plugin pack acme")).toContain("acme/roles/web/files/link is a link");
  });

  test("what is left out, and data that no level reads, are named", async () => {
    const files = ["files/site/db.bak", "files/site/a.orig", "data/common.yaml", "data/os/Debian.yaml"];
    const made = project({ ...WEB, ...Object.fromEntries(files.map((path) => [`acme/roles/web/${path}`, "a: 1"])) });
    mkdirSync(made.path("acme/roles/web/files/logs"));
    const { stderr } = await made.succeed("plugin pack acme");
    expect(stderr).toMatch(/leaves out .*files\/logs\/, .*site\/a.orig, .*site\/db.bak/);
    expect(stderr.match(/No level of the role reads .*/g)).toEqual([expect.stringContaining("os/Debian.yaml")]);
  });

  test("a package with no code needs a prefix", async () => {
    const made = project({ ...WEB, "acme/package.json": { name: "acme", version: "1.0.0" } });
    expect(await made.fail("plugin pack acme")).toContain("needs a prefix");
  });
});

test("plugin new --role starts a package of roles, or adds to one, and plugin test validates them", async () => {
  const made = project();
  expect((await made.succeed("plugin new acme --role web-app")).stderr).toContain("the role acme::web-app");
  await made.succeed("plugin new acme --role db");
  expect(await made.fail("plugin new acme --role db")).toContain("already exists");
  expect(await made.fail("plugin new other --role ../x")).toContain("cannot be the name of a role");
  expect([made.has("acme/src"), made.has("other")]).toEqual([false, false]);
  expect((await made.succeed("plugin test acme")).stdout).toMatch(/passed +acme\/roles\/db\n.*web-app\n2 passed/);
  await install(made, "./acme");
  made.write({ "site.yml": playWith("{role: acme::web-app, vars: {web_app_config: out}}") });
  expect((await runEvents(made, "apply site.yml")).echoed).toEqual(["out has changed."]);
  expect(made.read("out")).toBe("port = 8080\n");
  made.write({ "acme/roles/db/tasks/main.yml": "- !template {dest: a}" });
  expect(await made.run("plugin test acme")).toMatchObject({ code: 1, stdout: expect.stringContaining("1 failed") });
});

describe("sources", () => {
  test("a role goes through a registry, is pinned, and runs offline and vendored", async () => {
    const registry = await startRegistry();
    onTestFinished(() => registry.stop());
    const npmrc = { "../home/.npmrc": `${registry.npmrc}update-notifier=false\n` };
    const [author, user] = [project({ ...WEB, ...npmrc }), project({ "site.yml": playWith("acme::web"), ...npmrc })];
    await author.succeed("plugin publish acme", { ownProcess: true });
    expect(await install(user, "@acme/servers")).toContain('The roles of acme (web) need the grant "commands"');
    await expectApplied(user);
    for (const command of ["docs acme", "docs acme::web", "list"])
      expect((await user.succeed(command)).stdout).toMatch(
        /acme::web \(role\)\n +port +default 80\n +release +default "1.10"/,
      );

    author.write({
      "acme/package.json": { ...ROLES_ONLY, version: "1.1.0" },
      "acme/roles/web/templates/app.hb": "new",
    });
    await author.succeed("plugin publish acme", { ownProcess: true });
    await expectApplied(user, ["--offline"]);
    await user.succeed("vendor");
    rmSync(user.path("../home/.cache"), { recursive: true });
    await expectApplied(user, ["--offline"]);
    await user.succeed("update");
    await user.succeed("apply site.yml");
    expect(user.read("app.conf")).toBe("new");
  }, 180_000);

  test("from a URL and from a GitHub release", async () => {
    const archive = await packed(project(WEB));
    const server = await serve(({ url }, response) => {
      const asset = {
        name: "servers-1.0.0.tgz",
        url: `${server.url}a.tgz`,
        browser_download_url: `${server.url}a.tgz`,
      };
      const release = { tag_name: "v1.0.0", assets: [asset] };
      response.end(url === "/a.tgz" ? archive : JSON.stringify(url.includes("/tags/") ? release : [release]));
    });
    for (const source of [`${server.url}a.tgz`, "github.com/acme/servers"]) {
      const user = project({ "site.yml": playWith("acme::web") });
      user.env.KOMBUSTION_GITHUB_API_URL = server.url;
      await install(user, source);
      await expectApplied(user, ["--offline"]);
    }
  });

  test("only the locked bytes of an archive run, whatever lies on disk under the same names", async () => {
    const archive = await packed(project(WEB));
    const user = project({
      "site.yml": playWith("acme::web"),
      "acme.tgz": archive,
      "@acme/servers@1.0.0/roles/web/templates/app.hb": "edited",
    });
    await install(user, "./acme.tgz");
    await expectApplied(user);
    user.write({ "acme.tgz": withByteChanged(archive) });
    expect(await user.fail("validate site.yml")).toContain("does not match the integrity");
    expect((await user.succeed("list")).stdout).not.toContain("acme::web");
  });

  test("an error names the package, the path in it and the line", async () => {
    const fields = { ...ROLES_ONLY, kombustion: { apiVersion: 1, bundle: "plugin.js" } };
    const files = {
      "package.json": JSON.stringify(fields),
      "plugin.js": 'export default { prefix: "Acme" };',
      "roles/web/role.yml": "name: web\ntasks: [main.yml, ../../../package.json]",
      "roles/web/tasks/main.yml": "- !echo {msg: a}\n- !echo {mgs: b}",
    };
    const archive = tarball(Object.entries(files).map(([path, content]) => ({ path: `package/${path}`, content })));
    const user = project({ "site.yml": playWith("acme::web"), "acme.tgz": archive });
    await install(user, "./acme.tgz");
    const said = await user.fail("validate site.yml");
    expect(said).toMatch(/@acme\/servers@1.0.0\/roles\/web\/tasks\/main.yml:2:.*\n.*!echo \{mgs: b\}/s);
    expect(said).toContain("package.json is outside the roles of the package");
  });
});
