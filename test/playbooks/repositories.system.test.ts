import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { echo, failure, sh, task, tree } from "../support/alternate-root.js";
import { LOGIN, withRepositories } from "./repositories.fixtures.js";

const APT = { tool: "apt", keyFile: "etc/apt/keyrings/shop.asc" };
const RPM = { keyFile: "etc/pki/rpm-gpg/kombustion-shop.asc" };

const KINDS = [
  {
    ...APT,
    tag: "deb822_repository",
    keys: (url, key) => ({ name: "shop", uris: `${url}/apt`, suites: "stable", components: "main", signed_by: key }),
  },
  {
    ...APT,
    tag: "apt_repository",
    keys: (url, key) => ({ repo: `deb ${url}/apt stable main`, filename: "shop", signed_by: key }),
  },
  {
    ...RPM,
    tool: "dnf",
    tag: "yum_repository",
    keys: (url, key) => ({ name: "shop", baseurl: `${url}/rpm`, gpgkey: key, repo_gpgcheck: true }),
  },
  {
    ...RPM,
    tool: "zypper",
    tag: "zypper_repository",
    keys: (url, key) => ({ name: "shop", repo: `${url}/rpm`, gpgkey: key }),
  },
];

const [DEB822, ONE_LINE, YUM, ZYPPER] = KINDS;

async function withKind(context, kind, transport?) {
  const host = await withRepositories(context, transport);
  const { url } = host.site;
  return {
    ...host,
    repository: ({ at = url, key = `${url}/key`, ...more } = {}) => task(kind.tag, { ...kind.keys(at, key), ...more }),
    configuration: () => tree(host.system.path("etc")).filter((line) => /^\S+ 33/.test(line)),
  };
}

describe.each(KINDS)("$tag", (kind) => {
  const demo = (keys = {}) => task(kind.tool, { package: "demo", ...keys });

  test("adds a signed repository to install from, and removes it with its key", async (context) => {
    const host = await withKind(context, kind, "ssh");
    const { repository, converge, run, fingerprint, configuration, inside } = host;
    const before = configuration();
    expect((await run("plan", repository() + demo())).statuses).toEqual(["created", "unknown"]);
    expect((await converge(repository())).diff).toContain(`key: (none) -> ${fingerprint("first")}`);
    expect((await run("apply", demo() + repository())).statuses).toEqual(["created", "matched"]);
    expect(host.installed()).toBe("1.0");

    expect((await converge(repository({ remove: true }))).diff).toContain(`${fingerprint("first")} -> (none)`);
    expect(configuration()).toEqual(before);
    expect(await inside("rpm --query gpg-pubkey")).toContain("not installed");
  });

  test("shows no token of the address's path, in a diff or in the tool's error", async (context) => {
    const { repository, site, run } = await withKind(context, kind);
    const at = `${site.url}/glpat-x7Kq2mZp9RtV4bNc8LwY`;
    const [shown, failed] = [
      await run("plan", repository({ at, update_cache: false })),
      await run("apply", repository({ at })),
    ];
    expect([shown.results[0].diff, failed.statuses]).toEqual([expect.stringContaining("/****/"), ["failed"]]);
    expect(shown.stdout + failed.stdout + failed.stderr).not.toContain("x7Kq2m");
  });

  test("trusts a new key at the URL only once it is pinned", async (context) => {
    const { repository, site, apply, converge, fingerprint, system, inside } = await withKind(context, kind);
    await apply(repository());
    site.key = "renewed.asc";
    expect(await apply(repository())).toMatchObject({ status: "modified", fields: ["key"] });
    const trusted = system.read(kind.keyFile);

    Object.assign(site, { key: "second.gpg", serves: "second/2.0" });
    expect(await apply(repository())).toMatchObject(failure(`at the URL: ${fingerprint("second")}`));
    expect(await apply(repository({ fingerprint: fingerprint("first") }))).toMatchObject(failure("does not have"));
    expect(system.read(kind.keyFile)).toBe(trusted);
    await converge(repository({ fingerprint: fingerprint("second") }));
    expect(await apply(demo())).toMatchObject({ status: "created" });
    expect(await inside("rpm --query gpg-pubkey")).not.toContain(fingerprint("first").slice(-8).toLowerCase());

    site.fails = () => true;
    expect(await apply(repository())).toMatchObject({ status: "matched", message: expect.stringContaining("kept") });
  });

  test("a wrong key or a refresh that fails leaves the files as they were", async (context) => {
    const { repository, site, plan, apply, source, system, configuration } = await withKind(context, kind);
    const wrong = repository({ key: source.read("second.asc") });
    const empty = configuration();
    for (const command of [plan, apply]) expect(await command(wrong)).toMatchObject(failure("could not refresh"));
    expect(configuration()).toEqual(empty);

    await apply(repository());
    const [working, key] = [configuration(), system.read(kind.keyFile)];
    // The trial passes, and the server fails once the host's files have changed.
    Object.assign(site, { serves: "second/2.0", fails: () => system.read(kind.keyFile) !== key });
    expect(await apply(wrong)).toMatchObject(failure("the old files were put back"));
    expect(configuration()).toEqual(working);
  });

  test("credentials reach the server, and neither the output nor a file that anyone may read", async (context) => {
    const { repository, site, run, system, installed, inside } = await withKind(context, kind);
    const at = `${site.url.replace("//", `//${LOGIN}@`)}/private`;
    const tasks = repository({ at, key: `${at}/key` });
    const withSudo = (command, more = "") => run(command, tasks + more, { more: "sudo: root" });
    const runs = [await withSudo("plan"), await withSudo("apply", demo()), await withSudo("apply")];
    expect(runs.map(({ statuses }) => statuses)).toEqual([["created"], ["created", "created"], ["matched"]]);
    expect(installed()).toBe("1.0");
    expect(runs.map(({ stdout, stderr }) => stdout + stderr).join()).not.toContain("cret@");
    expect(await inside("find /etc /var -type f -perm -004 -exec grep -lE 's3(/|%2F)cret' {} +")).toBe("");
    await run("apply", repository({ at, remove: true }));
    expect(sh(system, "grep -rlE 's3(/|%2F)cret' etc || true")).toBe("");
  });
});

describe.each([DEB822, YUM, ZYPPER])("update_cache of $tool", (kind) => {
  const packages = (keys) => task(kind.tool, keys);

  test("a plan sees what a refresh would bring, and a refresh alone notifies nobody", async (context) => {
    const { repository, site, run, apply, snapshot, installed } = await withKind(context, kind);
    await apply(repository({ update_cache: false }));
    const refresh = packages({ update_cache: true, and: { notify: "changed" } });
    const before = snapshot();
    const planned = await run("plan", refresh + packages({ package: ["demo"] }));
    expect(planned.results).toMatchObject([{ status: "matched" }, { diff: "demo: (none) -> 1.0-1" }]);
    expect(snapshot()).toEqual(before);
    const more = `handlers:\n  ${echo("notified", { with: { subscribe: "changed" } })}`;
    expect((await run("apply", refresh + packages({ package: ["demo"] }), { more })).echoed).toEqual([]);

    site.serves = "first/2.0";
    const following = packages({ package: ["demo"], update: true, update_cache: true });
    expect((await run("plan", following)).results[0].diff).toBe("demo: 1.0-1 -> 2.0-1");
    await apply(following);
    expect(installed()).toBe("2.0");
  });

  test("a young index is kept unless it lacks a repository, and a partial refresh fails", async (context) => {
    const { repository, site, plan, apply } = await withKind(context, kind);
    const refresh = packages({ cache_valid_time: 3600 });
    await apply(repository() + refresh);
    site.requests.length = 0;
    for (const command of [plan, apply]) expect(await command(refresh)).toMatchObject({ status: "matched" });
    expect(site.requests).toEqual([]);

    await apply(repository({ name: "other", at: `${site.url}/other`, update_cache: false }));
    site.fails = (path) => path.startsWith("/other");
    for (const command of [plan, apply, apply])
      expect(await command(refresh)).toMatchObject(failure("could not refresh"));
  });
});

describe("apt", () => {
  test("a key may be text, a file of the playbook or a path on the host, and only pinned keys are kept", async (context) => {
    const { repository, made, source, system, apply, converge, fingerprint } = await withKind(context, DEB822);
    await converge(repository({ key: source.read("second.asc") + source.read("first.asc") }));
    made.write({ "files/keys.asc": `\uFEFF${system.read(APT.keyFile).replaceAll("\n", "\r\n")}` });
    expect(await apply(repository({ key: "keys.asc" }))).toMatchObject({ status: "matched" });
    const pinned = await converge(repository({ key: "keys.asc", fingerprint: fingerprint("first").toLowerCase() }));
    expect(pinned.diff).toContain(` -> ${fingerprint("first")}, in`);

    system.write({ "etc/vendor.gpg": source.bytes("first.gpg") });
    expect((await converge(repository({ key: "/etc/vendor.gpg" }))).diff).toContain("+Signed-By: /etc/vendor.gpg");
    await apply(repository({ remove: true }));
    expect([system.has(APT.keyFile), system.has("etc/vendor.gpg")]).toEqual([false, true]);

    made.write({ "files/private.asc": source.read("private.asc"), "files/page.asc": "<html>" });
    expect(await apply(repository({ key: "private.asc" }))).toMatchObject(failure("private key"));
    expect(await apply(repository({ key: "page.asc" }))).toMatchObject(failure("not an OpenPGP"));
  });

  test("a key counts for its own repository alone, and no entry may contradict another", async (context) => {
    const { repository, site, apply, source } = await withKind(context, DEB822);
    await apply(repository());
    const unsigned = task("apt_repository", { repo: `deb ${site.url}/other/apt stable main` });
    expect(await apply(unsigned)).toMatchObject(failure("NO_PUBKEY"));
    const rival = repository({ name: "rival", key: source.read("second.asc"), update_cache: false });
    expect(await apply(rival)).toMatchObject(failure("Conflicting values"));
    expect(await apply(repository({ components: "mian" }))).toMatchObject(failure("no such component"));
  });

  test("a line is edited where it is, and another broken repository does not stop it", async (context) => {
    const { repository, site, apply, converge, system } = await withKind(context, ONE_LINE);
    const others = `# Ours\ndeb ${site.url}/gone stable main\n`;
    system.write({ "etc/apt/sources.list.d/old.list": `${others}deb  [trusted=yes] ${site.url}/apt/ stable main\n` });
    system.write({ "etc/apt/sources.list.d/broken.list": others });
    expect(await apply(repository())).toMatchObject({ message: expect.stringContaining("another repository") });
    expect(system.read("etc/apt/sources.list.d/old.list")).toBe(
      `${others}deb [signed-by=/etc/apt/keyrings/old.asc] ${site.url}/apt stable main\n`,
    );
    await converge(repository({ remove: true }));
    expect([system.read("etc/apt/sources.list.d/old.list"), system.has("etc/apt/keyrings/old.asc")]).toEqual([
      others,
      false,
    ]);
  });

  test("a value cannot add an option to a line, and a secret makes the file private", async (context) => {
    const { site, plan, apply, run, system } = await withKind(context, ONE_LINE);
    const more = `vars: { arch: "all trusted=yes", url: "[trusted=yes] ${site.url}/apt", secret_path: !Call [sensitive, t0ps3cret] }`;
    for (const repo of [`deb [arch={{ arch }}] ${site.url}/apt stable main`, "deb {{ url }} stable main"])
      expect(await plan(task("apt_repository", { repo }), { more })).toMatchObject(failure("would add an option"));
    const repo = `deb ${site.url}/{{ secret_path }} stable main`;
    const secret = task("apt_repository", { repo, filename: "shop", update_cache: false });
    expect((await run("plan", secret, { more })).stdout).not.toContain("t0ps3cret");
    await apply(secret, { more });
    expect(statSync(system.path("etc/apt/sources.list.d/shop.list")).mode & 0o777).toBe(0o600);
  });
});

test("dnf: a section shares its file, and a key stays while another repository has it", async (context) => {
  const { repository, apply, converge, system, inside } = await withKind(context, YUM);
  const other = "# Ours\n[ours]\nname=ours\nbaseurl=file:///none\nenabled=0\n";
  system.write({ "etc/yum.repos.d/mixed.repo": `[shop]\nbaseurl=file:///old\ngpgcheck=0\n\n${other}` });
  expect((await converge(repository())).diff).toContain("+gpgcheck=1");
  await apply(repository({ name: "Add a mirror", repository: "mirror" }) + task("dnf", { package: "demo" }));
  await apply(repository({ name: "{{ item }}", remove: true, with: { items: ["shop"] } }));
  expect(system.read("etc/yum.repos.d/mixed.repo").trimStart()).toBe(other);
  expect(await inside("rpm --query gpg-pubkey")).toMatch(/^gpg-pubkey-/);
});

test("zypper: auto_import_keys takes the repository's own key, and without it none is trusted", async (context) => {
  const { repository, apply, converge, fingerprint } = await withKind(context, ZYPPER);
  expect(await apply(repository({ key: null }))).toMatchObject(failure("could not refresh"));
  const { diff } = await converge(repository({ key: null, auto_import_keys: true }));
  expect(diff).toContain(`rpm imports: ${fingerprint("first")}`);
});
