import { readLock } from "../../../host/lock/file.js";
import { saveLock } from "../../../host/lock/save.js";
import { ManifestDraft } from "../../../host/manifest/edit.js";
import { requireUnique, selectPlugins } from "../../../host/manifest/select.js";
import { requireManifest } from "../../../host/project.js";
import { refreshSchemas } from "../../../project/schemas/refresh.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";

export interface RemoveOptions extends CommonOptions {
  /** Labels or names. */
  readonly plugins: readonly string[];
}

export async function remove(run: Run, options: RemoveOptions): Promise<void> {
  const { workspace, report } = run;
  const manifest = requireManifest(workspace, report);
  const removed = new Set(options.plugins.map((word) => requireUnique(selectPlugins(manifest.plugins, [word]))));
  const previous = readLock(workspace.directory);
  const draft = new ManifestDraft(workspace.directory, manifest.file);
  const lock = new Map(previous);
  for (const { label } of removed) {
    draft.removePlugin(label);
    lock.delete(label);
  }
  await saveLock({ plugins: [], draft, previous, lock }, workspace, report);
  for (const { label, name } of removed) run.notifyStatus(`Removed ${label}: ${name}`);
  await refreshSchemas(workspace, report);
}
