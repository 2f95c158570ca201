import { parse, resolve } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import { isStack } from "../../host/manifest/entries.js";
import type { Manifest } from "../../host/manifest/read.js";
import type { Subject } from "../../templates/facts.js";

/** A template that is named by its path is a stack of its own, whatever `Stacks` says of it. */
export function warnIfListed(file: string, manifest: Manifest | undefined, report: Report): void {
  const entries = [...(manifest?.entries.values() ?? [])].filter(isStack);
  const entry = entries.find((one) => resolve(one.file) === resolve(file));
  if (entry === undefined) return;
  const { key, parameters, region, stackName } = entry;
  const isPlain =
    parse(file).name === key && !region && !stackName && parameters.early.size + parameters.late.size === 0;
  if (isPlain) return;
  report.warn(
    "listed-template",
    `${file} is named by its path, so the name, region and parameters that Stacks gives ${key} do not apply.`,
    {
      hint: `For that stack, use --only ${key} with plan and apply, and ${key} in place of the path elsewhere.`,
    },
  );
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
  warnIfListed(name, manifest, report);
  return name;
}
