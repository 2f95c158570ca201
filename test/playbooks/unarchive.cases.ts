import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { Header } from "tar";
import { expect, test } from "vitest";
import { binFirst, failure, IGNORE_ERRORS, sh, task } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";

/** A tar file of exactly these entries, which no real tar would pack. */
export function tarOf(entries) {
  const blocks = entries.flatMap(({ text = "", ...fields }) => {
    const header = new Header({ type: "File", mode: 0o644, mtime: new Date(1e12), size: text.length, ...fields });
    header.encode();
    return [header.block, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, "\0"))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** A host with an empty `out`. `unarchive` gives a task for an archive in files/, as a local or a remote source. */
export async function unpacking(context, transport, isRemote) {
  const host = await onHost(context, transport, { env: binFirst });
  const { made } = host;
  for (const folder of ["files", "out", "beside"]) mkdirSync(made.path(folder));
  const snapshot = () =>
    sh(made, "find out beside -printf '%p %y %m %U:%G %l\\n' -type f -exec cksum {} + | LC_ALL=C sort");
  const unarchive = (name, keys = {}) =>
    task("unarchive", {
      src: isRemote ? made.path(`files/${name}`) : name,
      remote_src: isRemote,
      dest: made.path("out"),
      ...keys,
    });
  return { ...host, snapshot, unarchive, converge: (tasks) => host.converge(tasks, { snapshot }) };
}

export const SOURCES = [
  ["the playbook", false],
  ["the host", true],
];

/** Shell text that makes the folder `app`. */
export const APP = `umask 022; mkdir -p app/bin app/empty app/conf; echo run >app/bin/run; chmod 755 app/bin/run
echo port=1 >app/conf/app.ini; : >app/none; ln -s bin/run app/start; ln app/conf/app.ini app/same.ini`;

export const ODD_NAMES = String.raw`mkdir -p 'app/a b/-c'; cd 'app/a b/-c'
for name in -rf "it's" '$(touch x)' 'q"uote' 'back\slash' '*' 'Zoë 日本' 'a -> b' 'v;1' ' ' "$(printf 'new\nline')" \
  "$(printf 'caf\351')" "$(printf %0200d 0)"; do echo "$name" >"./$name"; done
ln -s "$(printf 'new\nline')" 'link to'; ln -s "$(printf %0200d 0)" long; cd ../../..`;

export function unarchiveCases(transport) {
  const each = (name, run) =>
    test.for(SOURCES)(`${name} (from %s)`, async ([, isRemote], context) =>
      run(await unpacking(context, transport, isRemote), isRemote),
    );

  each("files are added, then only what differs is replaced", async ({ made, converge, plan, unarchive }) => {
    sh(made, `${APP}; tar -czf files/app.tgz -C app .; chmod 750 out; echo mine >out/mine`);
    const added = await converge(unarchive("app.tgz"));
    expect(added).toMatchObject({
      status: "created",
      diff: expect.stringContaining("8 to add, 0 to change\n+ bin/\n"),
    });
    expect(
      sh(made, "diff -r --no-dereference app out || true; stat -c %a out out/bin/run; stat -c %h out/same.ini"),
    ).toBe("Only in out: mine\n750\n755\n2");
    sh(made, "touch -d 2001-01-01 out/bin/run");
    expect(await plan(unarchive("app.tgz"))).toMatchObject({ status: "matched" });

    sh(made, "rm out/same.ini; echo port=2 >out/conf/app.ini; chmod 644 out/bin/run; ln -sf mine out/start");
    sh(made, "rmdir out/empty; : >out/empty; ln -sf ../beside/target out/none");
    const mended = await converge(unarchive("app.tgz"));
    expect(mended.fields).toEqual(["content", "mode", "type"]);
    expect(mended.diff.split("\n").slice(2)).toEqual([
      "1 to add, 5 to change",
      "~ bin/run (mode: 0o644 -> 0o755)",
      "~ conf/app.ini (content is replaced)",
      "~ empty/ (type: file -> directory)",
      "~ none (type: link -> file)",
      "~ start (target: mine -> bin/run)",
      "+ same.ini",
    ]);
    expect(made.has("beside/target")).toBe(false);

    const inode = sh(made, "stat -c %i out/none");
    sh(made, "echo RUN >app/bin/run; touch -r out/bin/run app/bin/run; tar -czf files/app.tgz -C app .");
    expect((await converge(unarchive("app.tgz"))).diff).toContain("0 to add, 1 to change");
    expect([made.read("out/bin/run"), sh(made, "stat -c %i out/none")]).toEqual(["RUN\n", inode]);
  });

  each("odd names work, in each format of tar", async ({ made, converge, unarchive }) => {
    sh(made, ODD_NAMES);
    for (const format of ["gnu", "pax"]) {
      sh(made, `rm -r out; mkdir out; tar --format=${format} -cf 'files/o d:d.tar' app`);
      const { diff } = await converge(unarchive("o d:d.tar", { strip_components: 1 }));
      expect(diff).toContain('+ "a b/-c/new\\nline"');
      sh(made, "diff -r --no-dereference app out");
    }
  });

  each("entries are chosen, stripped and given a mode", async ({ made, converge, plan, unarchive }) => {
    sh(made, `${APP}; echo key >app/conf/key; chmod 600 app/conf/key; tar -cf files/app.tar app`);
    const dest = made.path("out/new");
    const chosen = { dest, strip_components: 1, include: ["app/c[n-p]nf", "b?n/*"], exclude: ["*.ini"] };
    await converge(unarchive("app.tar", { ...chosen, attributes: { mode: "0o640" } }));
    expect(sh(made, "cd out/new; find * -printf '%p %m\\n' | sort")).toBe(
      "bin 750\nbin/run 640\nconf 750\nconf/key 600",
    );
    await converge(unarchive("app.tar", { include: ["app/same.ini", "app/conf/app.ini"], exclude: ["conf"] }));
    expect(made.read("out/app/same.ini")).toBe("port=1\n");
    expect(await plan(unarchive("app.tar", { include: ["typo"] }))).toMatchObject(failure("matches nothing"));
    expect(await plan(unarchive("app.tar", { strip_components: 5 }))).toMatchObject(failure("nothing of the archive"));
    expect(await plan(unarchive("app.tar", { creates: dest }))).toMatchObject({ status: "matched" });
  });

  each("an entry that leads outside is refused before anything is written", async (host) => {
    const { made, run, snapshot, unarchive } = host;
    const link = (path, linkpath, type = "SymbolicLink") => ({ path, linkpath, type });
    const cases = [
      [[{ path: "../beside/x" }], "outside"],
      [[{ path: "a/../../beside/x" }], "outside"],
      [[{ path: made.path("beside/x") }], "outside"],
      [[link("up", "../beside"), { path: "up/x" }], "through a link"],
      [[link("x", "../beside/file"), { path: "x" }], "both a link and a file"],
      [[link("x", "../beside/file", "Link")], "hard link"],
      [[link("x", made.path("beside/file"), "Link")], "hard link"],
      [[{ path: "planted/x" }], "through a link in `dest`"],
      [[{ path: "null", type: "CharacterDevice", devmaj: 1, devmin: 3 }], "device"],
      [[{ ...link("x", "y"), text: "a header" }], "damaged"],
      [[{ path: "full" }], "is a folder in `dest`"],
    ];
    sh(made, "echo old >beside/file; ln -s ../beside out/planted; mkdir out/full");
    for (const [at, [entries]] of cases.entries())
      made.write({ [`files/${at}.tar`]: tarOf([{ path: "first", text: "x" }, ...entries]) });
    const before = snapshot();
    const tasks = cases.map((_, at) => unarchive(`${at}.tar`, IGNORE_ERRORS)).join("");
    for (const command of ["plan", "apply"])
      expect((await run(command, tasks)).results).toMatchObject(cases.map(([, message]) => failure(message)));
    expect(snapshot()).toBe(before);
  });

  each("a damaged archive or a wrong checksum leaves dest as it was", async (host) => {
    const { made, run, converge, snapshot, unarchive } = host;
    const whole = tarOf(["a", "b"].map((path) => ({ path, text: path.repeat(512) })));
    const packed = gzipSync(whole);
    const damaged = {
      inside: whole.subarray(0, 1700),
      between: whole.subarray(0, 1024),
      cut: packed.subarray(0, -6),
      crc: Buffer.concat([packed.subarray(0, -8), Buffer.alloc(8, 1)]),
      page: "<html>Not found</html>".repeat(50),
      empty: "",
      bare: gzipSync("just text"),
    };
    for (const [name, bytes] of Object.entries({ ...damaged, whole })) made.write({ [`files/${name}`]: bytes });
    const before = snapshot();
    const tasks = Object.keys(damaged).map((name) => unarchive(name, { dest: made.path("out/new"), ...IGNORE_ERRORS }));
    const wrong = unarchive("whole", { checksum: `sha256:${"0".repeat(64)}` });
    expect((await run("apply", tasks.join("") + wrong)).results).toMatchObject([
      ...tasks.map(() => failure("cut short or damaged")),
      failure("does not have that checksum"),
    ]);
    expect(snapshot()).toBe(before);
    await converge(unarchive("whole", { checksum: `sha512:${createHash("sha512").update(whole).digest("hex")}` }));
  });

  each("a plan knows what earlier tasks supply, and what later ones find", async (host, isRemote) => {
    const { made, run, converge, unarchive } = host;
    made.write({ "files/a.tar": tarOf([{ path: "conf", text: "packed" }]), "files/conf": "packed" });
    const [dest, src] = [made.path("out/x/y"), made.path("beside/a.tar")];
    await converge(task("directory", { path: dest }) + unarchive("a.tar", { dest }));
    const later = unarchive("a.tar") + task("copy", { src: "conf", dest: made.path("out/conf") });
    expect((await run("plan", later)).statuses).toEqual(["created", "unknown"]);
    if (!isRemote) return;
    expect((await run("plan", unarchive("", { src: "absent.tar" }))).results).toMatchObject([failure("not a file on")]);
    const supplied = task("copy", { src: "a.tar", dest: src }) + unarchive("", { src });
    expect((await run("plan", supplied)).statuses).toEqual(["created", "unknown"]);
    expect((await run("apply", supplied)).statuses).toEqual(["created", "created"]);
  });
}

export const zipOf = (files) => Buffer.from(zipSync(files));
