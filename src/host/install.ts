import type { Report } from "../diagnostics/report.js";
import { obtainArchive } from "./archives.js";
import { findCachedArchive, storeArchive, userCacheDirectory } from "./cache.js";
import type { LockedPlugin } from "./lock/locked-plugins.js";
import { findLocalSource } from "./packages/local-source.js";
import type { Workspace } from "./project.js";

/** Makes sure that every plugin can be loaded with no network. */
export async function installPlugins(plugins: LockedPlugin[], workspace: Workspace, report: Report): Promise<void> {
  await report.gather(plugins, (plugin, own) => own.attempt(() => install(plugin, workspace, own), plugin.place));
  report.throwIfFailed();
}

async function install(plugin: LockedPlugin, workspace: Workspace, report: Report): Promise<void> {
  if (plugin.integrity === undefined) return void findLocalSource(workspace.directory, plugin.name);
  const archive = await obtainArchive(plugin, workspace, report, { mustCache: true });
  if (plugin.kind === "file" && findCachedArchive(plugin.integrity, workspace, report) === undefined) {
    storeArchive(archive, userCacheDirectory(workspace), workspace);
  }
}
