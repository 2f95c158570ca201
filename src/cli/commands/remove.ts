import { readLock } from "../../host/lock/file.js";
import { saveLock } from "../../host/lock/save.js";
import { ManifestDraft } from "../../host/manifest/edit.js";
import { onlyOne, selectPlugins } from "../../host/manifest/select.js";
import { requireManifest } from "../../host/project.js";
import { refreshSchemas } from "../../project/schemas/refresh.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";

export async function run({ args, workspace, report }: Invocation): Promise<void> {
  const manifest = requireManifest(workspace, report);
  const removed = new Set(args.map((word) => onlyOne(selectPlugins(manifest.plugins, [word]))));
  const previous = readLock(workspace.directory);
  const draft = new ManifestDraft(workspace.directory, manifest.file);
  const lock = new Map(previous);
  for (const { label } of removed) {
    draft.removePlugin(label);
    lock.delete(label);
  }
  await saveLock({ plugins: [], draft, previous, lock }, workspace, report);
  for (const { label, name } of removed) printStatus(`Removed ${label}: ${name}`);
  await refreshSchemas(workspace, report);
}
