import { existsSync } from "node:fs";
import { Report } from "../../diagnostics/report.js";
import type { Invocation } from "../invocation.js";

/** Keys of the manifest's entries in place of files, as in `plan app`, mean `--only`. A file of that name comes first. */
export async function withKeysAsOnly<Options>(invocation: Invocation<Options>): Promise<Invocation<Options>> {
  const { args, options, workspace } = invocation;
  if (args.length === 0 || args.some((arg) => /[^\w-]/.test(arg) || existsSync(arg))) return invocation;
  const manifest = (await import("../../host/project.js")).findManifest(workspace, new Report());
  if (!args.every((arg) => manifest?.entries.has(arg))) return invocation;
  return { ...invocation, args: [], options: { ...options, only: args } };
}
