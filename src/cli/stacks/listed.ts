import { parse, resolve } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import { type Entry, isStack } from "../../host/manifest/entries.js";
import type { EntryValues } from "../../host/manifest/entry-values.js";
import type { Manifest } from "../../host/manifest/read.js";

export function addsNothing(entry: Entry): boolean {
  const isEmpty = ({ early, late }: EntryValues): boolean => early.size + late.size === 0;
  return isStack(entry)
    ? parse(entry.file).name === entry.key && !entry.region && !entry.stackName && isEmpty(entry.parameters)
    : entry.inventory.length === 0 && isEmpty(entry.hosts) && isEmpty(entry.variables);
}

/** For `diff`, where a file that is named by its path stands alone, whatever its entry says. */
export function warnIfListed(file: string, manifest: Manifest | undefined, report: Report): void {
  const entry = [...(manifest?.entries.values() ?? [])].find((one) => resolve(one.file) === resolve(file));
  if (entry === undefined || addsNothing(entry)) return;
  report.warn("listed-file", `${file} is named by its path, so what the manifest gives ${entry.key} does not apply.`, {
    hint: `For that ${entry.kind}, write ${entry.key} in place of the path.`,
  });
}
