import { checkLock } from "../../../host/lock/check.js";
import { LOCK_FILE, readLock } from "../../../host/lock/file.js";
import { resolveLock } from "../../../host/lock/resolve.js";
import { saveLock } from "../../../host/lock/save.js";
import { requireManifest } from "../../../host/project.js";
import { refreshSchemas } from "../../../project/schemas/refresh.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";
import { notifyLockChanges } from "./changes.js";

export interface LockOptions extends CommonOptions {
  /** Writes nothing, and fails if the lock does not match the manifest. */
  readonly check?: boolean | undefined;
  /** Replaces a lock that the Go kombustion wrote. */
  readonly migrate?: boolean | undefined;
}

export async function lockPlugins(run: Run, options: LockOptions): Promise<void> {
  const { workspace, report } = run;
  const manifest = requireManifest(workspace, report);
  const { plugins } = manifest;
  const previous = readLock(workspace.directory, { ignoreGoLock: options.migrate });
  let isChanged = false;
  if (options.check) await checkLock(manifest, previous, workspace, report);
  else {
    const lock = await resolveLock(plugins, previous ?? new Map(), workspace, report);
    isChanged = await saveLock({ plugins, previous, lock }, workspace, report);
    notifyLockChanges(run, previous, lock);
  }
  run.notifyStatus(isChanged ? `Wrote ${LOCK_FILE}` : `${LOCK_FILE} is up to date.`);
  if (!options.check) await refreshSchemas(workspace, report);
}
