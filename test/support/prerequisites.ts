import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ROOT } from "./project.js";

// What a machine that is used for development has already.
const EVERYDAY_PACKAGES = ["bash", "dash", "git", "perl", "openssl", "bsdutils", "util-linux"];

/** Public data that cannot be copied into this repository. The test skips without it. */
export function sharedData(context, path) {
  const folder = join(ROOT, "../shared/data", path);
  context.skip(!existsSync(folder), `needs ../shared/data/${path}; see docs/contributing.md`);
  return folder;
}

/** Skips the test, or under CI fails it, for want of something that `remedy` would provide. */
export function lacking(context, what, remedy) {
  if (process.env.CI === "true") throw new Error(`This test needs ${what}: ${remedy}`);
  context.skip(`needs ${what}: ${remedy}`);
}

/** CI has root and every package, so without this a test that needs them could stay in `npm test` unnoticed. */
export function requireSystemSuite({ task }, what) {
  if (!task.file.name.endsWith(".system.test.ts"))
    throw new Error(`This test needs ${what}, so it belongs in a *.system.test.ts file.`);
}

export function requireRoot(context) {
  requireSystemSuite(context, "root");
  if (process.getuid() !== 0) lacking(context, "root", "run the tests as root, such as in a container");
}

/** A program that the operating system provides. */
export function requireProgram(context, name, debianPackage) {
  if (!EVERYDAY_PACKAGES.includes(debianPackage)) requireSystemSuite(context, name);
  const isOnPath = process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, name)));
  if (!isOnPath) lacking(context, name, `apt-get install ${debianPackage}`);
}
