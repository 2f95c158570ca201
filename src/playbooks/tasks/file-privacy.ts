import type { Host } from "../connections/host.js";
import { isPublicCommand } from "../connections/public-file.js";

/** Whether anyone on the host may read each of the files, or could once it was made. */
export async function arePublic(host: Host, paths: readonly string[]): Promise<boolean> {
  return paths.length === 0 || (await host.run(isPublicCommand(paths))).rc === 0;
}

/** Whether `after` has a line that `before` lacks. An edit that only removes lines exposes nothing. */
export function addsLines(before: string, after: string): boolean {
  const old = new Set(before.split(/\r?\n/));
  return after.split(/\r?\n/).some((line) => line !== "" && !old.has(line));
}
