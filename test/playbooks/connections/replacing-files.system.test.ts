import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sh } from "../../support/alternate-root.js";
import { requireProgram, requireRoot } from "../../support/prerequisites.js";
import { project } from "../../support/project.js";
import { busyBoxPath, connect, content, failureOf, firstOnPath, pathWithMounts } from "./fixtures.js";
import { GNU, NEW, replacementCases } from "./replacing-files.cases.js";

const BUSYBOX = {
  name: "BusyBox with no flock",
  open: (context) => connect({ env: { PATH: busyBoxPath(context, ["flock"]) } }),
  hasFlock: false,
};

function requireAttributeTools(context) {
  requireRoot(context);
  requireProgram(context, "setfacl", "acl");
  requireProgram(context, "setfattr", "attr");
  requireProgram(context, "setcap", "libcap2-bin");
}

describe(`on ${BUSYBOX.name}`, () => {
  replacementCases(BUSYBOX);
});

describe.for([GNU, BUSYBOX].map(({ name, open }) => [name, open]))("on %s", ([, open]) => {
  test("the ACL, attributes, label, capabilities and other names of a file survive", async (context) => {
    requireAttributeTools(context);
    const { host, files } = open(context);
    sh(
      files,
      `for f in alone linked; do
        echo older >$f; chmod 640 $f; setfacl -m u:nobody:rw $f; setfattr -n user.note -v x $f
        setfattr -n security.selinux -v system_u:object_r:etc_t:s0 $f; setcap cap_net_bind_service+ep $f
      done; ln linked other`,
    );
    const attributes = () => sh(files, "getfattr -d -m - alone linked | sort; stat -c %a alone linked");
    const before = attributes();
    for (const name of ["alone", "linked"]) expect(await host.write(name, NEW, {})).toEqual({ notes: [] });
    expect(attributes()).toBe(before);
    expect(readdirSync(files.directory).map((name) => files.read(name))).toEqual(["new", "new", "new"]);
  });

  test("a folder's default ACL opens neither an old file nor a private one, and governs a new one", async (context) => {
    requireAttributeTools(context);
    const { host, files } = open(context);
    sh(files, "echo old >old; chmod 640 old; chgrp 54321 .; chmod g+s .; setfacl -d -m u:nobody:rw,o::- .; : >plain");
    await host.write("old", NEW, {});
    await host.write("secret", NEW, { isPrivate: true });
    await host.write("new", NEW, {});
    const access = (name) => sh(files, `getfacl -c ${name}; stat -c %g ${name}`);
    expect(access("old")).not.toContain("nobody");
    expect(sh(files, "stat -c %a old secret")).toBe("640\n600");
    expect(access("new")).toBe(access("plain"));
  });
});

test("a user who is not root keeps a file's owner, group and mode, and hears of lost capabilities", async (context) => {
  requireAttributeTools(context);
  requireProgram(context, "setpriv", "util-linux");
  const asMember = `PATH=\${PATH#*:} exec setpriv --reuid 54001 --regid 54001 --groups 54002 sh "$@"`;
  const { host, files } = connect({ env: { PATH: firstOnPath({ sh: [asMember] }) } });
  sh(
    files,
    `mkdir -m 775 shared; mkdir closed; for f in shared/f shared/own shared/tool closed/f; do echo older >$f; done
    chmod 664 shared/* closed/f; chgrp -R 54002 .; chown 54001:0 shared/own; chmod 444 shared/own
    setcap cap_net_bind_service+ep shared/tool`,
  );
  const state = () => sh(files, "find . -printf '%p %m %U:%G\\n' | sort");
  const before = state();
  await host.write("shared/f", NEW, { mode: 0o664, owner: "root" });
  await host.write("shared/own", NEW, {});
  await host.write("closed/f", NEW, {});
  expect((await host.write("shared/tool", NEW, {})).notes).toEqual([expect.stringContaining("capabilities")]);
  expect((await failureOf(host.write("shared/f", content("more"), { mode: 0o666 }))).message).toContain("mode");
  expect([state(), sh(files, "cat shared/* closed/f")]).toEqual([before, "new".repeat(4)]);
});

describe("a write in place", () => {
  test("is how a bind mount is written, even in a read-only folder", async (context) => {
    const files = project({ source: "old", "open/hosts": "", "closed/hosts": "" });
    const PATH = pathWithMounts(
      context,
      `cd ${files.directory}; mount --bind -o ro closed closed; for to in open closed; do mount --bind source $to/hosts; done`,
    );
    const { host } = connect({ env: { PATH }, access: { directory: files.directory } });
    for (const folder of ["closed", "open"]) {
      await host.write(`${folder}/hosts`, content(folder), {});
      expect([files.read("source"), readdirSync(files.path(folder))]).toEqual([folder, ["hosts"]]);
    }
  });

  test("leaves the old content on a disk with room for the new content only once", async (context) => {
    const { directory } = project();
    const PATH = pathWithMounts(context, `mount -t tmpfs -o size=64k none ${directory}; echo old >${directory}/file`);
    const { host } = connect({ env: { PATH }, access: { directory } });
    expect(await failureOf(host.write("file", content("x".repeat(40_000)), { inPlace: true }))).toMatchObject({
      message: "cannot store the file on the host",
      detail: expect.stringContaining("No space left"),
    });
    expect((await host.shell("ls -A; cat file")).out).toBe("file\nold\n");
  });
});
