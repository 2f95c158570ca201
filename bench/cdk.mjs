import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("../.tools/cdk", import.meta.url));
const APP = fileURLToPath(new URL("fixtures/cdk-app.cjs", import.meta.url));
const PACKAGES = ["aws-cdk-lib@2.278.0", "constructs@10"];

/** aws-cdk-lib making `count` services, which must be the `resources` that we made. Undefined if it cannot be had. */
export function synthesising(count, resources, cwd) {
  const isInstalled = () => existsSync(join(FOLDER, "node_modules/aws-cdk-lib"));
  if (!isInstalled())
    spawnSync("npm", ["install", "--prefix", FOLDER, "--ignore-scripts", ...PACKAGES], { stdio: ["ignore", 2, 2] });
  if (!isInstalled()) return void console.error(`The CDK is left out: npm could not install ${PACKAGES[0]}.`);
  const out = join(cwd, "cdk.out");
  return {
    command: [process.execPath, APP, String(count), out],
    cwd,
    env: { HOME: cwd, NODE_PATH: join(FOLDER, "node_modules") },
    rounds: 5,
    before: () => rmSync(out, { recursive: true, force: true }),
    check: () => assert.deepEqual(JSON.parse(readFileSync(join(out, "Bench.template.json"))).Resources, resources()),
  };
}
