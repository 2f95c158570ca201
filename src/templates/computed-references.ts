import type { Place } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import { rewriteEntries } from "../documents/rewrite.js";
import { isContainer, isMapping, type Mapping, type Value } from "../documents/value.js";
import type { ExpansionBudget } from "./budget.js";
import { holdsLoop, type Loop, unrollLoops } from "./for-each.js";
import type { ReferenceResolver } from "./reference-resolver.js";
import { referencesIn } from "./references.js";

/** Unrolls each loop that computes a reference to a plugin resource, since only then can that reference be seen. */
export function revealReferences(
  sections: Mapping,
  resolver: ReferenceResolver,
  context: { budget: ExpansionBudget; place: () => Place; report: Report },
): Mapping {
  if (!holdsLoop(sections)) return sections;
  const isLiteral = (loop: Loop): boolean => loop.items !== undefined;

  function computesReference(loop: Loop): boolean {
    if (loop.items === undefined) return false;
    const literal = referencesIn(loop.body);
    const unrolled = unrollLoops(new Map([[loop.key, [loop.identifier, loop.items, loop.body]]]), {
      ...context,
      isNeeded: isLiteral,
    });
    return [...referencesIn(unrolled)].some(([shown, name]) => resolver.has(name) && !literal.has(shown));
  }

  const unrolling = { ...context, isNeeded: computesReference };
  const visit = (value: Value): Value =>
    isContainer(value) ? rewriteEntries(isMapping(value) ? unrollLoops(value, unrolling) : value, visit) : value;
  return visit(sections) as Mapping;
}
