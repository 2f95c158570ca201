import { type Lock, readLock } from "../../../host/lock/file.js";
import { lockedPlugins } from "../../../host/lock/locked-plugins.js";
import { resolveLock } from "../../../host/lock/resolve.js";
import { saveLock } from "../../../host/lock/save.js";
import { selectPlugins } from "../../../host/manifest/select.js";
import { withPluginHost } from "../../../host/plugin-host.js";
import { requireManifest } from "../../../host/project.js";
import { refreshSchemas } from "../../../project/schemas/refresh.js";
import type { DiffOptions } from "../../options.js";
import type { DiffResult } from "../../results.js";
import type { Run } from "../../run.js";
import { describeMissingGrants, notifyLockChanges } from "./changes.js";

export interface UpdateOptions extends Omit<DiffOptions, "against" | "targets" | "only" | "skip"> {
  /** Labels or names. Without any, all the manifest's plugins. */
  readonly plugins?: readonly string[] | undefined;
  /** Writes nothing, and returns what would change in the expanded templates. */
  readonly preview?: boolean | undefined;
}

export interface UpdatePreview {
  readonly diff: DiffResult;
  /** Lines about the grants that the new versions need and do not have. */
  readonly missingGrants: readonly string[];
}

export async function update(run: Run, options: UpdateOptions): Promise<UpdatePreview | undefined> {
  const { workspace, report } = run;
  const { plugins: named = [] } = options;
  const manifest = requireManifest(workspace, report);
  const { plugins } = manifest;
  const moving = named.length === 0 ? plugins : selectPlugins(plugins, named);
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
  const missingGrants = loaded.filter(hasMoved).flatMap(describeMissingGrants);
  if (options.preview) return { diff: await compareLocks(run, previous, lock, options), missingGrants };
  const isChanged = await saveLock({ plugins, previous, lock }, workspace, report);
  notifyLockChanges(run, previous, lock);
  for (const line of missingGrants) run.notifyStatus(line);
  if (!isChanged)
    run.notifyStatus("Nothing newer matches the manifest. To go beyond a range, use kombustion add NAME@latest.");
  await refreshSchemas(workspace, report);
  return undefined;
}

async function compareLocks(
  run: Run,
  previous: Lock | undefined,
  lock: Lock,
  options: UpdateOptions,
): Promise<DiffResult> {
  const [{ compareSources, comparisonSettings }, { updateSources }] = await Promise.all([
    import("../../comparison.js"),
    import("../../../project/diff/sources.js"),
  ]);
  const sources = updateSources([previous, lock], run.workspace, comparisonSettings(run, options));
  return compareSources(run, sources, { files: [], environment: options.environment });
}
