import { parse, resolve } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import { nearest } from "../../diagnostics/suggest.js";
import { type Entry, isStack } from "../../host/manifest/entries.js";
import type { EntryValues } from "../../host/manifest/entry-values.js";
import type { Manifest } from "../../host/manifest/read.js";
import type { Subject } from "../../templates/facts.js";

function addsNothing(entry: Entry): boolean {
  const isEmpty = ({ early, late }: EntryValues): boolean => early.size + late.size === 0;
  return isStack(entry)
    ? parse(entry.file).name === entry.key && !entry.region && !entry.stackName && isEmpty(entry.parameters)
    : entry.inventory.length === 0 && isEmpty(entry.hosts) && isEmpty(entry.variables);
}

/** A file that is named by its path stands alone, whatever `Stacks` or `Playbooks` says of it. */
export function warnIfListed(file: string, manifest: Manifest | undefined, report: Report): void {
  const entry = [...(manifest?.entries.values() ?? [])].find((one) => resolve(one.file) === resolve(file));
  if (entry === undefined || addsNothing(entry)) return;
  report.warn("listed-file", `${file} is named by its path, so what the manifest gives ${entry.key} does not apply.`, {
    hint: `For that ${entry.kind}, write ${entry.key} in place of the path.`,
  });
}

/** The stack of the manifest that has this key, or else the path of a template. */
export function stackCalled(
  name: string | undefined,
  manifest: Manifest | undefined,
  report: Report,
): Subject | undefined {
  if (name === undefined) return undefined;
  const entry = manifest?.entries.get(name);
  if (entry !== undefined && isStack(entry)) return entry;
  const meant = nearest(name, manifest?.entries.keys() ?? [], 2);
  if (entry === undefined && meant !== undefined)
    report.warn("unknown-entry", `${name} is not among Stacks, so it is taken for a template's path.`, {
      hint: `Did you mean ${meant}?`,
    });
  warnIfListed(name, manifest, report);
  return name;
}
