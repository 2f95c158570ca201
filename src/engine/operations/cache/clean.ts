import { counted } from "../../../diagnostics/counted.js";
import { userCacheDirectory } from "../../../host/cache.js";
import { removeArchives } from "../../../host/cache-maintenance.js";
import type { Run } from "../../run.js";

export async function cleanCache(run: Run): Promise<void> {
  const { workspace } = run;
  const removed = removeArchives(workspace.directory, userCacheDirectory(workspace), () => true);
  run.notifyStatus(`Removed ${counted(removed.length, "archive")} from ${userCacheDirectory(workspace)}`);
}
