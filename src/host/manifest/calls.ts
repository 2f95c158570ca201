import type { Report } from "../../diagnostics/report.js";
import { isExpressionKey } from "../../documents/intrinsics.js";
import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import {
  child,
  childMapping,
  isContainer,
  isMapping,
  type Mapping,
  mapping,
  type Path,
  type Value,
} from "../../documents/value.js";
import { findTrait, valueStats } from "../../documents/value-stats.js";
import { ENTRY_SECTIONS } from "./entries.js";

const isCall = (value: Value): boolean =>
  isMapping(value) && value.size === 1 && [...value.keys()].every(isExpressionKey);

/** `value` with its function calls removed: the part that can be read before any function runs. */
export function withoutCalls(value: Value): Value {
  if (!isContainer(value) || !valueStats(value).expression) return value;
  if (Array.isArray(value)) return value.filter((item) => !isCall(item)).map(withoutCalls);
  const kept = [...value].reduce(
    (map, [key, item]) => (isExpressionKey(key) || isCall(item) ? withEntry(map, key, undefined) : map),
    value,
  );
  return rewriteEntries(kept, withoutCalls);
}

/** Plugins must be known before any function can run, and environments before one is chosen. */
export function checkCallPlaces(written: Value, report: Report): void {
  const refuse = (path: Path, message: string, hint: string): void =>
    report.error("manifest", message, { ...placeOf(written, path), hint });
  if (valueStats(child(written, "Validation") ?? null).expression)
    refuse(["Validation"], "Validation takes no function calls.", "Write the rules out.");
  if (valueStats(child(written, "Build") ?? null).expression)
    refuse(["Build"], "Build takes no function calls.", "Write each command out, so that only you choose what runs.");
  if (valueStats(child(written, "Types") ?? null).expression)
    refuse(["Types"], "Types takes no function calls.", "Write each type out.");
  const inPlugins = findTrait(childMapping(written, "Plugins"), "expression");
  if (inPlugins !== undefined)
    refuse(
      ["Plugins", ...inPlugins],
      "Plugins takes no function calls.",
      "Write each plugin out, so that the lock can pin it.",
    );
  for (const [section, open] of Object.entries(ENTRY_SECTIONS)) {
    const closed = rewriteEntries(childMapping(written, section), (entry) =>
      isMapping(entry) ? open.reduce((kept: Mapping, key) => withEntry(kept, key, undefined), entry) : entry,
    );
    const inside = findTrait(closed, "expression");
    if (inside !== undefined)
      refuse(
        [section, ...inside],
        `Under ${section}, only ${open.join(" and ")} can have calls.`,
        "Write the value out. A stack's settings can be maps by environment.",
      );
  }
  // A call here could switch a step off, or widen an exception, out of a reviewer's sight.
  const steps = child(written, "Pipeline") ?? null;
  const fixed = mapping({
    Pipeline: Array.isArray(steps)
      ? steps.map((step) => (isMapping(step) ? withEntry(step, "Input", undefined) : step))
      : steps,
    AllowUnchecked: child(written, "AllowUnchecked"),
  });
  const inPipeline = findTrait(fixed, "expression");
  if (inPipeline !== undefined)
    refuse(inPipeline, "In Pipeline and AllowUnchecked, only a step's Input can have calls.", "Write the value out.");
  const environments = childMapping(written, "Environments");
  for (const [name, environment] of environments)
    if (valueStats(child(environment, "Development") ?? null).expression)
      refuse(["Environments", name, "Development"], "Development takes no function calls.", "Write true or false.");
  for (const path of [[], ["Environments"], ...Array.from(environments.keys(), (name) => ["Environments", name])]) {
    const holder = path.reduce<Value>(childMapping, written);
    const key = isMapping(holder) ? [...holder.keys()].find(isExpressionKey) : undefined;
    if (key !== undefined)
      refuse(
        [...path, key],
        "A call cannot stand here.",
        "Make it the value of one setting, such as Region or a parameter.",
      );
  }
}
