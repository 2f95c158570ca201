import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { connect, firstOnPath, sha256, which } from "./fixtures.js";

function counting() {
  const PATH = firstOnPath({ stat: ['echo >>"$HOME/runs"', `exec ${which("stat")} "$@"`] });
  const { host, files } = connect({ env: { PATH } });
  return { host, files, runs: () => files.read("../home/runs").length };
}

test("locally, plain files and folders get the shell's answer without its programs", async () => {
  const { host, files, runs } = counting();
  files.write({ file: "hello" });
  chmodSync(files.path("file"), 0o4750);
  mkdirSync(files.path("folder"), 0o1777);
  // A relative path always goes to the shell.
  const expected = [await host.stat("file", 5), await host.stat("file", 4), await host.stat("folder")];
  const before = runs();
  const [file, folder] = [files.path("file"), files.path("folder")];
  expect([await host.stat(file, 5), await host.stat(file, 4), await host.stat(folder)]).toEqual(expected);
  expect(expected[0].sha256).toBe(sha256("hello"));
  expect(runs()).toBe(before);
});

test("the shell is still asked about links and missing paths, and for names after a command has run", async () => {
  const { host, files, runs } = counting();
  files.write({ file: "hello" });
  symlinkSync("file", files.path("link"));
  await host.stat(files.path("file"));
  expect(await host.stat(files.path("link"))).toMatchObject({ type: "link", followed: { type: "file" } });
  expect(await host.stat(files.path("missing"))).toBe(null);
  await host.shell("true");
  const before = runs();
  await host.stat(files.path("file"));
  expect(runs()).toBe(before + 1);
});
