import { checkLock } from "../../host/lock/check.js";
import { LOCK_FILE, readLock } from "../../host/lock/file.js";
import { resolveLock } from "../../host/lock/resolve.js";
import { saveLock } from "../../host/lock/save.js";
import { requireManifest } from "../../host/project.js";
import { refreshSchemas } from "../../project/schemas/refresh.js";
import type { Invocation } from "../invocation.js";
import { printLockChanges } from "../plugin-changes.js";
import { printStatus } from "../print.js";

export async function run({
  options,
  workspace,
  report,
}: Invocation<{ check?: boolean; migrate?: boolean }>): Promise<void> {
  const manifest = requireManifest(workspace, report);
  const { plugins } = manifest;
  const previous = readLock(workspace.directory, { ignoreGoLock: options.migrate });
  let isChanged = false;
  if (options.check) await checkLock(manifest, previous, workspace, report);
  else {
    const lock = await resolveLock(plugins, previous ?? new Map(), workspace, report);
    isChanged = await saveLock({ plugins, previous, lock }, workspace, report);
    printLockChanges(previous, lock);
  }
  printStatus(isChanged ? `Wrote ${LOCK_FILE}` : `${LOCK_FILE} is up to date.`);
  if (!options.check) await refreshSchemas(workspace, report);
}
