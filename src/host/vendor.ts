import { basename } from "node:path";
import { Report } from "../diagnostics/report.js";
import { obtainArchive } from "./archives.js";
import { archiveFileName, PROJECT_CACHE, readCachedArchive, storeArchive } from "./cache.js";
import { removeArchives } from "./cache-maintenance.js";
import type { LockEntry } from "./lock/file.js";
import type { LockedPlugin } from "./lock/locked-plugins.js";
import type { Workspace } from "./project.js";

/**
 * Puts each plugin's archive in the project's `cache/`, and returns the plugins whose archive was missing or damaged.
 */
export async function vendorPlugins(
  plugins: readonly LockedPlugin[],
  workspace: Workspace,
  report: Report,
): Promise<LockedPlugin[]> {
  const missing = plugins.filter(
    ({ integrity }) =>
      integrity !== undefined && !(readCachedArchive(PROJECT_CACHE, integrity, workspace) instanceof Uint8Array),
  );
  // Warnings are dropped: they would be about the damaged copy that is being replaced.
  await report.gather(missing, (plugin, own) =>
    own.attempt(
      async () => storeArchive(await obtainArchive(plugin, workspace, new Report()), PROJECT_CACHE, workspace),
      plugin.place,
    ),
  );
  report.throwIfFailed();
  return missing;
}

/** Deletes archives in `cache/` that `inUse` does not need: all of them, or only those of `formerly`. */
export function pruneVendored(
  inUse: Iterable<LockEntry>,
  workspace: Workspace,
  formerly?: Iterable<LockEntry>,
): string[] {
  const fileNames = (entries: LockEntry[]): string[] =>
    entries.flatMap(({ integrity }) => (integrity ? archiveFileName(integrity) : []));
  const used = [...inUse];
  const former = formerly && [...formerly];
  // An archive that a manifest names by its path is the user's own file.
  const kept = new Set([...fileNames(used), ...[...used, ...(former ?? [])].map(({ name }) => basename(name))]);
  const candidates = former && fileNames(former);
  return removeArchives(
    workspace.directory,
    PROJECT_CACHE,
    (name) => !kept.has(name) && (candidates?.includes(name) ?? true),
  );
}
