import { type Diagnostic, KombustionError } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { child, formatPath, isMapping, type Mapping, type Value } from "../../documents/value.js";

const OWN_SECTIONS = ["Pipeline", "Statements"];
const MOST_EDITS = 2;
// Deep enough to reach a resource's properties, where a section added at the end of a file can land.
const DEEPEST = 3;

/** A misspelt or indented `Pipeline` or `Statements` would pass through, and its policies would never run. */
export function refuseMisplacedSections(template: Mapping): void {
  const found: Diagnostic[] = [];

  function meantBy(key: string, list: readonly Value[], within: readonly string[]): string | undefined {
    const meant = nearest(key, OWN_SECTIONS, MOST_EDITS);
    if (within.length === 0) return meant === key ? undefined : meant;
    // CloudFormation takes no list as an entry of these sections.
    if (within.length === 1 && within[0] !== "Metadata") return meant;
    // Deeper down, the key may be ordinary data, or steps that are kept there for a YAML alias.
    const holdsSteps = ["Step", "Function"].every((field) => child(list[0], field) !== undefined);
    return meant === "Pipeline" && holdsSteps && !template.has("Pipeline") ? meant : undefined;
  }

  function search(holder: Mapping, within: readonly string[]): void {
    for (const [key, value] of holder) {
      if (isMapping(value) && within.length < DEEPEST) search(value, [...within, key]);
      const meant = Array.isArray(value) ? meantBy(key, value, within) : undefined;
      if (meant === undefined) continue;
      const isTop = within.length === 0;
      found.push({
        severity: "error",
        code: "not-a-template",
        message: `${key} is ${isTop ? "not a section" : `under ${formatPath(within)}`}, so nothing in it would run.`,
        ...placeOf(holder, [key]),
        hint: isTop ? `Did you mean ${meant}?` : `Write ${meant} at the top level, with no indentation.`,
      });
    }
  }

  search(template, []);
  if (found.length > 0) throw new KombustionError(found);
}
