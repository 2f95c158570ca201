import { createHash } from "node:crypto";
import { redacted } from "../../documents/secrets.js";
import type { Value } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { Inventory } from "../inventory/inventory.js";
import type { SourceFiles } from "../tasks/source-files.js";
import type { Layer } from "../variables/layer.js";
import type { Play } from "./model.js";

const valuesOf = (layer: Layer | undefined): Value => Array.from(layer ?? [], ([name, { value }]) => [name, value]);

/**
 * A digest of the plays, tasks, roles, inventory variables, source files with a literal name, and `more`. Comments and
 * layout do not count.
 */
export async function playbookDigest(
  plays: readonly Play[],
  sources: SourceFiles,
  inventory: Inventory,
  ...more: Value[]
): Promise<string> {
  const hash = createHash("sha256");
  const owners = [...inventory.groups, ...inventory.hosts].map(([name, { variables }]) => [name, valuesOf(variables)]);
  hash.update(writeCompactJson(redacted([owners, more])));
  for (const { name, groups, defaults, vars, steps, sudo = null, sshUser = null, sshPort = null } of plays) {
    const settings = [name, groups.map((group) => group.name), sudo, sshUser, sshPort];
    hash.update(writeCompactJson([...settings, valuesOf(defaults), vars.map(valuesOf)]));
    for (const { task, use, isHandler } of steps) {
      const ofRole = [valuesOf(use?.vars), valuesOf(use?.role.defaults)];
      hash.update(writeCompactJson([task.tag, task.keys, task.modifiers, isHandler, ...ofRole]));
    }
  }
  for (const file of sources.found)
    hash.update((await (sources.isFolder(file) ? sources.tree(file) : sources.content(file))).sha256);
  return hash.digest("hex");
}
