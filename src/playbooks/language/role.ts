import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { child } from "../../documents/value.js";
import { readLayer } from "../variables/layer.js";
import { authoredBy } from "../variables/role-variables.js";
import { filesOf, pathIn, readJetFile, readShape } from "./files.js";
import type { Role, Task } from "./model.js";
import { NAME, NAMES } from "./names.js";
import type { ReadContext, SearchPaths } from "./read-context.js";
import { checkRoleLayout } from "./role-layout.js";
import { findSharedRole, type RoleLocation } from "./shared-role.js";
import { readTasks } from "./task.js";

export const ROLE = {
  type: "object",
  additionalProperties: false,
  required: ["name"],
  properties: { name: NAME, description: { type: "string" }, defaults: true, tasks: NAMES, handlers: NAMES },
} as const;

/** A plugin's role, or else the first in `folders` with that name. */
export async function findRole(name: string, folders: readonly string[], context: ReadContext): Promise<RoleLocation> {
  const { directory } = context;
  const found = folders
    .map((folder) => pathIn(folder, name))
    .find((one) => existsSync(resolve(directory, one, "role.yml")));
  if (name.includes("::")) return findSharedRole(name, found, await context.functionContext.plugins());
  if (found !== undefined) return { folder: found };
  const present = folders.map((folder) => resolve(directory, folder)).filter((folder) => existsSync(folder));
  const meant = nearest(
    name,
    present.flatMap((folder) => readdirSync(folder)),
  );
  const advice =
    meant === name ? "Its folder has no role.yml." : meant ? `Did you mean ${meant}?` : "Add a folder with --roles.";
  throw failure("unknown-role", `There is no role called ${name}.`, {
    hint: `${advice} It was looked for in ${folders.join(", ")}.`,
  });
}

export async function readRole(location: RoleLocation, paths: SearchPaths, context: ReadContext): Promise<Role> {
  const { folder, plugin } = location;
  const { report } = context;
  const root = filesOf(location, context.directory);
  const file = join(folder, "role.yml");
  const written = readJetFile(root, file, { report });
  const shape = readShape(written, ROLE, { code: "bad-role", subject: "The role", place: { file } });
  checkRoleLayout(root, folder, report);
  const base = { folder, plugin, moduleFolders: plugin ? [join(folder, "modules")] : paths.modules };

  async function readListed(kind: "tasks" | "handlers"): Promise<Task[]> {
    const lists: Task[][] = [];
    for (const [at, name] of (shape[kind] ?? []).entries()) {
      const listed = pathIn(join(folder, kind), name);
      const read = (): Promise<Task[]> =>
        readTasks(readJetFile(root, listed, { report }), { file: listed }, base, context);
      lists.push((await report.attempt(read, placeOf(written, [kind, at]))) ?? []);
    }
    return lists.flat();
  }

  const defaults = readLayer(child(written, "defaults"), "role defaults", placeOf(written, ["defaults"]), report);
  return {
    // The author's own name for a shared role could pass it off as one of the project's.
    name: location.name ?? shape.name,
    plugin,
    defaults: authoredBy(plugin, defaults),
    tasks: await readListed("tasks"),
    handlers: await readListed("handlers"),
  };
}
