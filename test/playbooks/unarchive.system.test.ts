import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure, IGNORE_ERRORS, sh, wrap } from "../support/alternate-root.js";
import { play, runEvents } from "../support/playbooks.js";
import { requireProgram, requireRoot } from "../support/prerequisites.js";
import { APP, ODD_NAMES, SOURCES, tarOf, unarchiveCases, unpacking, zipOf } from "./unarchive.cases.js";

describe("over SSH", () => unarchiveCases("ssh"));

describe.for(SOURCES)("from %s", ([, isRemote]) => {
  test.for([
    ["bzip2", "bzip2", "tar -cjf files/a app"],
    ["xz", "xz-utils", "tar -cJf files/a app"],
    ["zstd", "zstd", "tar --zstd -cf files/a app"],
    ["zip", "zip", "zip -qry files/a.zip app; mv files/a.zip files/a"],
    ["zip", "zip", "zip -qry -fz files/a.zip app; mv files/a.zip files/a"],
    ["bsdtar", "libarchive-tools", "rm app/*/*/caf*; LC_ALL=C.UTF-8 bsdtar --format zip -cf files/a app"],
  ])("an archive of %s is unpacked, unless it is damaged (%#)", async ([program, name, pack], context) => {
    requireProgram(context, program, name);
    requireProgram(context, "unzip", "unzip");
    const { made, run, converge, snapshot, unarchive } = await unpacking(context, "local", isRemote);
    sh(made, `${APP}\n${ODD_NAMES}; seq 100000 >app/long; ${pack}`);
    const whole = made.bytes("files/a");
    const middle = whole.length >> 1;
    made.write({ "files/cut": whole.subarray(0, -30), "files/bad": Buffer.from(whole).fill(7, middle, middle + 9) });
    const before = snapshot();
    const { results } = await run("apply", unarchive("cut", IGNORE_ERRORS) + unarchive("bad"));
    expect([results, snapshot()]).toMatchObject([[failure("damaged"), failure("damaged")], before]);
    await converge(unarchive("a"));
    expect(sh(made, "diff -r --no-dereference app out/app; stat -c %a out/app/bin/run")).toBe("755");
  });

  test("a zip from Windows gets plain modes, and one that leads outside is refused", async (context) => {
    requireProgram(context, "unzip", "unzip");
    const { made, plan, converge, unarchive } = await unpacking(context, "local", isRemote);
    const text = Buffer.from("text");
    const link = [Buffer.from("../beside"), { os: 3, attrs: 0o120777 * 0x10000 }];
    made.write({
      "files/good": zipOf({ "a\\b.txt": text, "c/Zoë 日本.txt": text, "d\\é.txt": text }),
      "files/up": zipOf({ "..\\beside\\x": text }),
      "files/link": zipOf({ up: link, "up/x": text }),
    });
    await converge(unarchive("good"));
    expect(sh(made, "stat -c %a out/a out/a/b.txt 'out/c/Zoë 日本.txt' out/d/é.txt")).toBe("755\n644\n644\n644");
    expect(await plan(unarchive("up"))).toMatchObject(failure("outside"));
    expect(await plan(unarchive("link"))).toMatchObject(failure("through a link"));
  });

  test("as root, the archive's owners and special bits apply only if asked for", async (context) => {
    requireRoot(context);
    const { made, converge, unarchive } = await unpacking(context, "local", isRemote);
    const owned = { uid: 4321, gid: 4321, uname: "nobody" };
    const entries = [
      { path: "./", type: "Directory", mode: 0o777, ...owned },
      { path: "./bin/", type: "Directory", mode: 0o2777, ...owned },
      { path: "./bin/su", mode: 0o4755, text: "x", ...owned },
    ];
    made.write({ "files/a.tar": tarOf(entries) });
    chmodSync(made.path("out"), 0o711);
    const status = () => sh(made, "stat -c %U:%g:%a out out/bin out/bin/su").split("\n");
    await converge(unarchive("a.tar"));
    expect(status()).toEqual(["root:0:711", "root:0:775", "root:0:755"]);
    await converge(unarchive("a.tar", { same_owner: true, same_permissions: true }));
    expect(status()).toEqual(["root:0:711", "nobody:4321:2777", "nobody:4321:4755"]);
    await converge(unarchive("a.tar", { attributes: { owner: "daemon", group: "77", mode: "0o750" } }));
    expect(status()).toEqual(["root:0:711", "daemon:77:2750", "daemon:77:750"]);
  });

  test("a file that is replaced keeps its owner, ACL and extended attributes", async (context) => {
    requireRoot(context);
    requireProgram(context, "setfacl", "acl");
    requireProgram(context, "setfattr", "attr");
    const { made, converge, unarchive } = await unpacking(context, "local", isRemote);
    made.write({ "files/a.tar": tarOf([{ path: "top/d/f", mode: 0o660, text: "new" }]), "out/d/f": "old" });
    sh(made, "cd out/d; chown 12:13 f; chmod 640 f; setfacl -m u:nobody:rw f; setfattr -n user.note -v x f");
    const marks = () => sh(made, "getfacl out/d/f; getfattr -d out/d/f");
    const before = marks();
    await converge(unarchive("a.tar", { strip_components: 1 }));
    expect([made.read("out/d/f"), marks()]).toEqual(["new", before]);
  });

  test("an ordinary user updates read-only folders, and is told of one that is not theirs", async (context) => {
    requireRoot(context);
    const { made, unarchive } = await unpacking(context, "local", isRemote);
    chmodSync(made.base, 0o755);
    const asNobody =
      "sudo: nobody\nsudo_template: setpriv --reuid=65534 --regid=65534 --clear-groups {{ jet_command }}";
    async function apply(text, ...more) {
      const entries = [{ path: "ro/", type: "Directory", mode: 0o555 }, { path: "ro/f", mode: 0o444, text }, ...more];
      made.write({ "files/a.tar": tarOf(entries), "site.yml": play(unarchive("a.tar"), asNobody) });
      return (await runEvents(made, "apply site.yml")).results[0];
    }
    sh(made, "chown nobody out; mkdir out/roots");
    expect([await apply("1"), await apply("2"), await apply("2"), await apply("3", { path: "roots/f" })]).toMatchObject(
      [...["created", "modified", "matched"].map((status) => ({ status })), failure("cannot write to a folder")],
    );
    expect(sh(made, "cat out/ro/f; stat -c ' %a' out/ro; ls -A out")).toBe("2 555\nro\nroots");
  });
});

test("a host with BusyBox alone takes an archive of the playbook", async (context) => {
  requireProgram(context, "busybox", "busybox");
  const { made, converge, plan, unarchive } = await unpacking(context, "local", false);
  sh(made, `${APP}; tar -czf files/a.tgz app`);
  const applets = "sh tar gzip stat sha256sum sed od readlink mv cp chmod chown mkdir rm cat".split(" ");
  wrap(made, Object.fromEntries(applets.map((name) => [name, `exec busybox ${name} "$@"`])));
  await converge(unarchive("a.tgz"));
  made.write({ "out/app/bin/run": "edited" });
  await converge(unarchive("a.tgz"));
  expect(made.read("out/app/bin/run")).toBe("run\n");
  const remote = unarchive(made.path("files/a.tgz"), { remote_src: true });
  expect(await plan(remote)).toMatchObject(failure("needs GNU tar"));
});

test("a full disk leaves dest as it was", async (context) => {
  const { made, apply, snapshot, unarchive } = await unpacking(context, "local", false);
  made.write({ "files/a.tar": tarOf([{ path: "a", text: "new" }]), "out/a": "old" });
  wrap(made, { tar: '"$real" "$@"; echo "tar: b: Cannot write: No space left on device" >&2; exit 2' });
  const before = snapshot();
  for (const dest of ["out", "out/new"])
    expect(await apply(unarchive("a.tar", { dest: made.path(dest) }))).toMatchObject(failure("no room"));
  expect(snapshot()).toBe(before);
});
