import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { sh } from "../../support/alternate-root.js";
import { connect, content, firstOnPath, sha256, which } from "./fixtures.js";

export const NEW = content("new");

export const GNU = {
  name: "GNU coreutils with no ACL tools",
  open: () => connect({ env: { PATH: firstOnPath({ getfacl: ["exit 127"], getfattr: ["exit 127"] }) } }),
  hasFlock: true,
};

export function replacementCases({ open, hasFlock }) {
  test("a link to a private file gives way to a private file", async (context) => {
    const { host, files } = open(context);
    sh(files, "echo >key; chmod 640 key; mkdir -m 700 closed; echo >closed/key; ln -s key a; ln -s closed/key b");
    for (const name of ["a", "b"]) await host.write(name, NEW, {});
    expect(sh(files, "stat -c %A a b")).toBe("-rw-------\n-rw-------");
  });

  test("a running program is replaced", async (context) => {
    const { host, files } = open(context);
    sh(files, `cp ${which("sleep")} sleep`);
    const running = files.exec(files.path("sleep"), ["60"]);
    onTestFinished(() => running.child.kill());
    await host.write("sleep", NEW, {});
    expect(files.read("sleep")).toBe("new");
  });

  test("of several writers that read the same content, one wins, and a dead one's claim holds nobody up", async (context) => {
    const { hostWith, files } = open(context);
    const hosts = ["a", "b", "c", "d"].map((name) => hostWith({}, name));
    await Promise.all(hosts.map((host) => host.system()));
    let expected = null;
    for (let round = 0; round < 5; round++) {
      const writes = hosts.map((host, at) => host.write("file", content(`${round} ${at}`), { expected }));
      const winners = (await Promise.allSettled(writes)).flatMap(({ status }, at) =>
        status === "fulfilled" ? at : [],
      );
      expect(winners.map((at) => `${round} ${at}`)).toEqual([files.read("file")]);
      expected = sha256(files.read("file"));
      if (round === 0 && !hasFlock) files.write({ [`.kombustion-claim-${spawnSync("true").pid}`]: "" });
    }
    expect(readdirSync(files.directory)).toEqual(["file"]);
  });
}
