import type { Diagnostic, Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import type { Pair } from "../../stacks/compare/model.js";
import type { DiffSide } from "./side.js";

/**
 * Adds to `report` each side's errors, labelled with the side, and the new side's warnings. Throws if there is an
 * error.
 */
export function reportSides(sides: Pair<DiffSide>, report: Report): void {
  for (const side of sides) {
    const { name, hint } = side.source;
    const { failed } = side.report;
    const diagnostics = side.report.take().filter(({ severity }) => side === sides[1] || severity === "error");
    const label = (found: Diagnostic): string =>
      found.severity === "error" ? `${name.charAt(0).toUpperCase()}${name.slice(1)}: ${found.message}` : found.message;
    report.add(
      diagnostics.map((one) => ({
        ...withoutDefault(one),
        message: label(one),
        related: one.related?.map(withoutDefault),
      })),
    );
    if (failed) report.error("diff-side", `Nothing was compared, as the project does not expand ${name}.`, { hint });
  }
  report.throwIfFailed();
}

// The secrets of a template that does not expand are not known, so they cannot be masked.
const withoutDefault = <Found extends Place>(place: Found): Found =>
  /\b(Default|NoEcho)\b/.test(place.sourceLine ?? "") ? { ...place, sourceLine: undefined } : place;
