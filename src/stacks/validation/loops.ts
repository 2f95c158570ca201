import { Report } from "../../diagnostics/report.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { childMapping, isContainer, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { ExpansionBudget } from "../../templates/budget.js";
import { asLoop, holdsLoop, type UnrollOptions, unrollLoops } from "../../templates/for-each.js";
import type { StaticText } from "../../templates/static-text.js";
import { declaredTransforms } from "../transforms.js";

const hasLanguageExtensions = (template: Mapping): boolean =>
  declaredTransforms(template).includes("AWS::LanguageExtensions");

/** Unrolls each `Fn::ForEach` whose collection is known. */
export function unrollKnownLoops(template: Mapping, text: StaticText): Mapping {
  if (!hasLanguageExtensions(template) || !holdsLoop(template)) return template;
  const report = new Report();
  const unrolling: UnrollOptions = {
    isNeeded: ({ items }) => items !== undefined,
    budget: new ExpansionBudget(),
    place: () => ({}),
    report,
  };

  function withCollections(map: Mapping): Mapping {
    return rewriteEntries(map, (item, key) => {
      const loop = asLoop(String(key), item);
      const items = loop && !loop.items ? text.evaluate((item as Value[])[1]) : undefined;
      return Array.isArray(items) ? (item as Value[]).with(1, items) : item;
    });
  }

  function visit(value: Value): Value {
    if (!isContainer(value)) return value;
    const unrolled = isMapping(value) ? unrollLoops(withCollections(value), unrolling) : value;
    // An inner loop's collection may be known now that the outer one's identifier is.
    if (unrolled !== value) return visit(unrolled);
    return rewriteEntries(value, (item, key) => (asLoop(String(key), item) ? item : visit(item)));
  }

  try {
    return visit(template) as Mapping;
  } catch (error) {
    // The validator reports what is wrong with the loop.
    report.absorb(error);
    return template;
  }
}

/** Whether a loop that could not be unrolled may add conditions or properties, which could change any finding. */
export function hasOpenLoop(template: Mapping): boolean {
  return hasLanguageExtensions(template) && holdsLoop(withoutLoops(template));
}

/** The template without the loops that make resources and outputs. */
export function withoutLoops(template: Mapping): Mapping {
  if (!hasLanguageExtensions(template)) return template;
  return rewriteEntries(template, (section, name) =>
    (name === "Resources" || name === "Outputs") && isMapping(section) && holdsLoop(section)
      ? new Map([...section].filter(([key, item]) => asLoop(key, item) === undefined))
      : section,
  );
}

/** Patterns for the logical IDs that loops will make. */
export function loopedNames(template: Mapping): string[] {
  const within = (entries: Mapping, isLooped: boolean): string[] =>
    [...entries].flatMap(([key, item]) => {
      const loop = asLoop(key, item);
      if (loop !== undefined) return within(loop.body, true);
      // SAM generates logical IDs that start with the resource's own.
      const ending = String(childMapping(entries, key).get("Type")).startsWith("AWS::Serverless::") ? ".*" : "";
      return isLooped ? [key.replace(/[$&]\{[^}]*\}|\W/g, ".*") + ending] : [];
    });
  return within(childMapping(template, "Resources"), false);
}
