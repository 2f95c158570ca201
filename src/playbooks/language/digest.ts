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
 * layout do not count. If the plays have shared roles, a `+` and a digest of its roles follow for each package.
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
  for (const play of plays) {
    const { name, groups, defaults, vars, steps, sudo = null, sshUser = null, sshPort = null } = play;
    const settings = [name, groups.map((group) => group.name), sudo, sshUser, sshPort];
    hash.update(writeCompactJson([...settings, valuesOf(defaults), vars.map(valuesOf)]));
    // What a playbook does not use adds nothing, so that a stored plan still matches it.
    if (play.maxFailPercentage !== undefined) hash.update(writeCompactJson(["max_fail", play.maxFailPercentage]));
    for (const { task, use, isHandler } of steps) {
      const ofRole = [valuesOf(use?.vars), valuesOf(use?.role.defaults)];
      const within = task.within.map(({ section, file = null }) => [section, file]);
      hash.update(writeCompactJson([task.tag, task.keys, task.modifiers, isHandler, ...ofRole, ...within]));
    }
  }
  for (const file of sources.found)
    hash.update((await (sources.isFolder(file) ? sources.tree(file) : sources.content(file))).sha256);
  const shared = plays.flatMap(({ steps }) =>
    steps.flatMap(({ use }) => use?.role.plugin?.running.bundle.roles.digest ?? []),
  );
  return [hash.digest("hex"), ...new Set(shared)].join("+");
}
