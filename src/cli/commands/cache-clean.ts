import { counted } from "../../diagnostics/counted.js";
import { userCacheDirectory } from "../../host/cache.js";
import { removeArchives } from "../../host/cache-upkeep.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";

export async function run({ workspace }: Invocation): Promise<void> {
  const removed = removeArchives(workspace.directory, userCacheDirectory(workspace), () => true);
  printStatus(`Removed ${counted(removed.length, "archive")} from ${userCacheDirectory(workspace)}`);
}
