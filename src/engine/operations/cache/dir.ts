import { userCacheDirectory } from "../../../host/cache.js";
import type { Run } from "../../run.js";

export async function cacheDirectory({ workspace }: Run): Promise<string> {
  return userCacheDirectory(workspace);
}
