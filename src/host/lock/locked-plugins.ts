import { resolve } from "node:path";
import { Report } from "../../diagnostics/report.js";
import type { Manifest, PluginRequest } from "../manifest/read.js";
import { pluginAtPath } from "../plugin-at-path.js";
import { requireManifest, type Workspace } from "../project.js";
import { LOCK_FILE, type Lock, type LockEntry, readLock } from "./file.js";

export interface LockedPlugin extends PluginRequest {
  /** Both absent for local source. */
  readonly version?: string | undefined;
  readonly integrity?: string | undefined;
}

const describe = ({ name, specifier }: LockEntry): string => (specifier ? `${name} ${specifier}` : name);

/** The manifest's plugins with their pins. Throws if the lock was not made from this manifest. */
export function lockedPlugins(manifest: Manifest, lock: Lock | undefined): LockedPlugin[] {
  const report = new Report();
  const hint = "Run kombustion lock.";
  const plugins = manifest.plugins.map((request) => {
    const { label, place, kind } = request;
    const entry = lock?.get(label);
    if (entry === undefined || (kind !== "local" && entry.integrity === undefined)) {
      const where = lock === undefined ? `there is no ${LOCK_FILE}` : `${LOCK_FILE} does not have it`;
      report.error("lock-stale", `The manifest has the plugin ${label}, but ${where}.`, { ...place, hint });
    } else if (entry.name !== request.name || entry.specifier !== request.specifier) {
      const message = `The manifest asks for ${describe(request)}, but ${LOCK_FILE} was made for ${describe(entry)}.`;
      report.error("lock-stale", message, { ...place, hint });
    }
    return kind === "local" ? request : { ...request, version: entry?.version, integrity: entry?.integrity };
  });
  for (const label of lock?.keys() ?? []) {
    if (manifest.plugins.some((request) => request.label === label)) continue;
    report.error("lock-stale", `The lock has the plugin ${label}, but the manifest does not.`, {
      file: LOCK_FILE,
      hint,
    });
  }
  report.throwIfFailed();
  return plugins;
}

/** The locked plugins of a project that must have a manifest. */
export function projectPlugins(workspace: Workspace, report: Report): LockedPlugin[] {
  return lockedPlugins(requireManifest(workspace, report), readLock(workspace.directory));
}

/** The manifest's plugins, if there is one, then those named by path that are not among them. */
export function pluginsToLoad(
  manifest: Manifest | undefined,
  paths: readonly string[],
  directory: string,
  lock?: Lock,
): LockedPlugin[] {
  const locked = manifest?.plugins.length ? lockedPlugins(manifest, lock ?? readLock(directory)) : [];
  const extra = new Map(paths.map((path) => [resolve(directory, path), pluginAtPath(directory, path)]));
  for (const { name } of locked) extra.delete(resolve(directory, name));
  return [...locked, ...extra.values()];
}
