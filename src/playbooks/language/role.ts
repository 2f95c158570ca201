import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";

import { placeOf } from "../../documents/spans.js";
import { child } from "../../documents/value.js";
import { readLayer } from "../variables/layer.js";
import { pathIn, readJetFile, readShape } from "./files.js";
import type { Role, Task } from "./model.js";
import { NAME, NAMES } from "./names.js";
import type { ReadContext, SearchPaths } from "./read-context.js";
import { readTasks } from "./task.js";

export const ROLE = {
  type: "object",
  additionalProperties: false,
  required: ["name"],
  properties: { name: NAME, defaults: true, tasks: NAMES, handlers: NAMES },
} as const;

/** The folder of the first role with that name. */
export function findRole(name: string, folders: readonly string[], directory: string): string {
  const found = folders
    .map((folder) => pathIn(folder, name))
    .find((one) => existsSync(resolve(directory, one, "role.yml")));
  if (found !== undefined) return found;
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

export async function readRole(folder: string, paths: SearchPaths, context: ReadContext): Promise<Role> {
  const { directory, report } = context;
  const file = join(folder, "role.yml");
  const written = readJetFile(directory, file, { report });
  const shape = readShape(written, ROLE, { code: "bad-role", subject: "The role", place: { file } });
  const base = { folder, moduleFolders: paths.modules };

  async function readListed(kind: "tasks" | "handlers"): Promise<Task[]> {
    const lists: Task[][] = [];
    for (const [at, name] of (shape[kind] ?? []).entries()) {
      const listed = pathIn(join(folder, kind), name);
      const read = (): Promise<Task[]> =>
        readTasks(readJetFile(directory, listed, { report }), { file: listed }, base, context);
      lists.push((await report.attempt(read, placeOf(written, [kind, at]))) ?? []);
    }
    return lists.flat();
  }

  return {
    name: shape.name,
    defaults: readLayer(child(written, "defaults"), "role defaults", placeOf(written, ["defaults"]), report),
    tasks: await readListed("tasks"),
    handlers: await readListed("handlers"),
  };
}
