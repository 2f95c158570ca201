import { chmodSync, readdirSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sh } from "../../support/alternate-root.js";
import { connect, eventually, failureOf, firstOnPath, skipGracePeriod, which } from "./fixtures.js";
import { GNU, NEW, replacementCases } from "./replacing-files.cases.js";

describe(`on ${GNU.name}`, () => {
  replacementCases(GNU);
});

test("a plain file is renamed over, so that a reader never sees a part of it", async () => {
  const { host, files } = connect();
  files.write({ file: "old" });
  const { ino } = statSync(files.path("file"));
  await host.write("file", NEW, {});
  expect(statSync(files.path("file")).ino).not.toBe(ino);
});

describe("a write in place", () => {
  test("that has begun is finished, although the connection is killed", async () => {
    // Holds the write between its new bytes and the cut that takes away the rest of the old.
    const dd = [': >"$HOME/begun"', 'until [ -e "$HOME/go" ]; do sleep 0.05; done', `exec ${which("dd")} "$@"`];
    const { host, files, clock, connections } = connect({ env: { PATH: firstOnPath({ dd }) } });
    files.write({ file: "a longer old text" });
    chmodSync(files.path("file"), 0o600);
    const failed = failureOf(host.write("file", NEW, { inPlace: true, mode: 0o644 }));
    await eventually(() => expect(files.has("../home/begun")).toBe(true));
    await Promise.all([connections.abort(), skipGracePeriod(clock)]);
    await failed;
    files.write({ "../home/go": "" });
    await eventually(() => expect(readdirSync(files.directory)).toEqual(["file"]));
    expect([files.read("file"), sh(files, "stat -c %a file")]).toEqual(["new", "644"]);
  });
});
