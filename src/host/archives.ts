import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { failure, KombustionError } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import { findCachedArchive, storeArchive, userCacheDirectory } from "./cache.js";
import type { LockedPlugin } from "./lock/locked-plugins.js";
import type { PluginRequest } from "./manifest/read.js";
import { integrityOf } from "./packages/archive-file.js";
import type { Workspace } from "./project.js";
import { loadSource } from "./sources/load.js";
import { needsNetwork } from "./sources/names.js";
import type { Release, Source } from "./sources/source.js";

const MISMATCH_HINTS: Partial<Record<PluginRequest["kind"], string>> = {
  file: "Restore the archive, or run kombustion lock if you replaced it with a new version.",
  url: "Its address now serves other bytes. If that is a new version, kombustion update takes it.",
  shipped: "This release ships another. Restore cache/ from version control, or move to it with kombustion update.",
};

export function sourceFor({ name, kind }: PluginRequest, workspace: Workspace): Promise<Source> {
  if (kind === "local") throw new Error(`${name} is local source, and has no archive.`);
  if (workspace.offline && needsNetwork(kind)) {
    throw failure("offline", `${name} has to be downloaded, and --offline forbids the network.`, {
      hint: "Leave out --offline, or run kombustion install or kombustion vendor beforehand.",
    });
  }
  return loadSource(kind);
}

export async function downloadRelease(
  release: Release,
  { name, kind }: PluginRequest,
  workspace: Workspace,
): Promise<Uint8Array> {
  if (!needsNetwork(kind)) return release.download();
  const shown = release.version === undefined ? name : `${name}@${release.version}`;
  workspace.onDownload?.({ state: "started", name: shown });
  let state: "finished" | "failed" = "failed";
  try {
    const archive = await release.download();
    state = "finished";
    return archive;
  } finally {
    workspace.onDownload?.({ state, name: shown });
  }
}

/** A locked plugin's archive, from a cache or else from its source. It always matches the integrity in the lock. */
export async function obtainArchive(
  plugin: LockedPlugin,
  workspace: Workspace,
  report: Report,
  { mustCache = false } = {},
): Promise<Uint8Array> {
  const { name, kind, version = "", integrity = "" } = plugin;
  // A cached copy must not hide that the archive which the manifest points to was replaced.
  const isPresent = kind === "file" && existsSync(resolve(workspace.directory, name));
  const cached = isPresent ? undefined : findCachedArchive(integrity, workspace, report);
  if (cached !== undefined) return cached;
  const release = await (await sourceFor(plugin, workspace)).find(name, version, workspace);
  const archive = await downloadRelease(release, plugin, workspace);
  if (integrityOf(archive) !== integrity) {
    throw failure(
      "integrity",
      `${name} does not match the integrity in the lock for version ${version}, and is not run.`,
      {
        hint:
          MISMATCH_HINTS[kind] ?? "It was changed at its source or on the way. Ask its publisher before you trust it.",
      },
    );
  }
  if (!needsNetwork(kind)) return archive;
  if (mustCache) storeArchive(archive, userCacheDirectory(workspace), workspace);
  else keepInUserCache(archive, workspace, report);
  return archive;
}

/** A cache that cannot be written costs a download next time, and need not stop this run. */
export function keepInUserCache(archive: Uint8Array, workspace: Workspace, report: Report): void {
  try {
    storeArchive(archive, userCacheDirectory(workspace), workspace);
  } catch (error) {
    if (!(error instanceof KombustionError)) throw error;
    report.warn("not-cached", error.message, {
      hint: "Free some space, or set KOMBUSTION_CACHE_DIR to a writable folder.",
    });
  }
}
