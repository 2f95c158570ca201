import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { failure } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import { writeFiles } from "../documents/write-file.js";
import { homeFolder } from "./home.js";
import { integrityOf, readArchiveFile } from "./packages/archive-file.js";
import type { Workspace } from "./project.js";

export const PROJECT_CACHE = "cache";

export function userCacheDirectory({ directory, variables }: Workspace): string {
  const { KOMBUSTION_CACHE_DIR: chosen, XDG_CACHE_HOME: base = "" } = variables;
  if (chosen) return resolve(directory, chosen);
  // The XDG specification says to ignore a relative path.
  if (isAbsolute(base)) return join(base, "kombustion");
  const home = homeFolder(variables) ?? "";
  if (isAbsolute(home)) return join(home, ".cache", "kombustion");
  throw failure("no-cache", "There is no home folder to keep the cache in.", { hint: "Set KOMBUSTION_CACHE_DIR." });
}

/** The file's name has only the start of the hash. The whole hash is checked on every read. */
export function archiveFileName(integrity: string): string {
  return `sha512-${Buffer.from(integrity.slice("sha512-".length), "base64").toString("hex", 0, 16)}.tgz`;
}

export function readCachedArchive(
  folder: string,
  integrity: string,
  { directory }: Workspace,
): Uint8Array | "absent" | "damaged" {
  const file = join(folder, archiveFileName(integrity));
  if (!existsSync(resolve(directory, file))) return "absent";
  try {
    const archive = readArchiveFile(directory, file);
    return integrityOf(archive) === integrity ? archive : "damaged";
  } catch {
    return "damaged";
  }
}

/** The project's cache, then the user's if there is a place for one. */
function cacheFolders(workspace: Workspace): string[] {
  try {
    return [PROJECT_CACHE, userCacheDirectory(workspace)];
  } catch {
    return [PROJECT_CACHE];
  }
}

/** The archive with this integrity, from the first cache that has an undamaged copy. */
export function findCachedArchive(integrity: string, workspace: Workspace, report: Report): Uint8Array | undefined {
  for (const folder of cacheFolders(workspace)) {
    const found = readCachedArchive(folder, integrity, workspace);
    if (found instanceof Uint8Array) return found;
    if (found === "absent") continue;
    const message = `${join(folder, archiveFileName(integrity))} does not match the integrity in the lock, and is not used.`;
    const hint = folder === PROJECT_CACHE ? "Restore it from version control, or run kombustion vendor." : undefined;
    report.warn("integrity", message, { hint });
  }
  return undefined;
}

export function whereCached(integrity: string, workspace: Workspace): "vendored" | "cached" | "missing" {
  const folder = cacheFolders(workspace).find(
    (one) => readCachedArchive(one, integrity, workspace) instanceof Uint8Array,
  );
  return folder === undefined ? "missing" : folder === PROJECT_CACHE ? "vendored" : "cached";
}

/** Processes that store one archive at once each rename a whole file into place, so none needs a lock. */
export function storeArchive(archive: Uint8Array, folder: string, { directory }: Workspace): void {
  writeFiles(directory, [[join(folder, archiveFileName(integrityOf(archive))), archive]]);
}
