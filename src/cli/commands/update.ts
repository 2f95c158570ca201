import { lockedPlugins } from "../../host/lock/agreement.js";
import { readLock } from "../../host/lock/file.js";
import { resolveLock } from "../../host/lock/resolve.js";
import { saveLock } from "../../host/lock/save.js";
import { selectPlugins } from "../../host/manifest/select.js";
import { withPluginHost } from "../../host/plugin-host.js";
import { requireManifest } from "../../host/project.js";
import { refreshSchemas } from "../../project/schemas/refresh.js";
import type { DiffOptions } from "../diff/show-diff.js";
import type { Invocation } from "../invocation.js";
import { printLockChanges, printMissingGrants } from "../plugin-changes.js";
import { printStatus } from "../print.js";

export async function run(invocation: Invocation<DiffOptions & { preview?: boolean }>): Promise<void> {
  const { args, options, workspace, report } = invocation;
  const manifest = requireManifest(workspace, report);
  const { plugins } = manifest;
  const moving = args.length === 0 ? plugins : selectPlugins(plugins, args);
  const previous = readLock(workspace.directory);
  const lock = await resolveLock(plugins, previous ?? new Map(), workspace, report, (plugin) =>
    moving.includes(plugin),
  );
  const hasMoved = ({ label }: { label: string }): boolean =>
    lock.get(label)?.integrity !== previous?.get(label)?.integrity;
  // A new version that does not load, or takes another plugin's prefix, must not reach the lock.
  const loaded = plugins.some(hasMoved)
    ? await withPluginHost(workspace, (host) => host.load(lockedPlugins(manifest, lock), report))
    : [];
  if (options.preview) {
    await (await import("../diff/preview-update.js")).previewUpdate(previous, lock, invocation);
    loaded.filter(hasMoved).forEach(printMissingGrants);
    return;
  }
  const isChanged = await saveLock({ plugins, previous, lock }, workspace, report);
  printLockChanges(previous, lock);
  loaded.filter(hasMoved).forEach(printMissingGrants);
  if (!isChanged)
    printStatus("Nothing newer matches the manifest. To go beyond a range, use kombustion add NAME@latest.");
  await refreshSchemas(workspace, report);
}
