import type { Report } from "../../diagnostics/report.js";
import { writeFiles } from "../../documents/write-file.js";
import { PROJECT_CACHE, readCachedArchive } from "../cache.js";
import type { ManifestDraft } from "../manifest/edit.js";
import type { PluginRequest } from "../manifest/read.js";
import type { Workspace } from "../project.js";
import { SHIPPED_PREFIX } from "../sources/names.js";
import { pruneVendored, vendorPlugins } from "../vendor.js";
import { formatLock, LOCK_FILE, type Lock } from "./file.js";

interface LockChange {
  /** The plugins whose archives may have to be vendored in `cache/`. */
  readonly plugins: readonly PluginRequest[];
  /** The edited manifest, if that changes too. */
  readonly draft?: ManifestDraft;
  readonly previous: Lock | undefined;
  readonly lock: Lock;
}

/** Writes a new lock, and keeps the project's `cache/` in step with it. Returns whether the lock changed. */
export async function saveLock(
  { plugins, draft, previous, lock }: LockChange,
  workspace: Workspace,
  report: Report,
): Promise<boolean> {
  // A first-party plugin is always vendored, as a colleague's older Kombustion may not ship this version. Any other
  // plugin in cache/ shows that the project vendors its plugins, so new archives are vendored too.
  const isVendoring = [...(previous?.values() ?? [])].some(
    ({ name, integrity }) =>
      integrity &&
      !name.startsWith(SHIPPED_PREFIX) &&
      readCachedArchive(PROJECT_CACHE, integrity, workspace) !== "absent",
  );
  const hasMoved = (label: string): boolean => previous?.get(label)?.integrity !== lock.get(label)?.integrity;
  const vendored = plugins.filter(({ label, kind }) => kind === "shipped" || (isVendoring && hasMoved(label)));
  await vendorPlugins(
    vendored.map((request) => ({ ...request, ...lock.get(request.label) })),
    workspace,
    report,
  );

  const text = formatLock(lock);
  const isChanged = previous === undefined || formatLock(previous) !== text;
  const files = new Map(isChanged ? [[LOCK_FILE, text]] : []);
  const content = draft?.content();
  // The manifest goes last: if the process is killed between the two files, running the command again finishes the job.
  if (draft !== undefined && content !== undefined) files.set(draft.file, content);
  writeFiles(workspace.directory, files);
  pruneVendored(lock.values(), workspace, previous?.values() ?? []);
  return isChanged;
}
