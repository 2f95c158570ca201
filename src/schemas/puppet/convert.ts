import { withValueAt } from "../../documents/rewrite.js";
import { child, isNumeric, type Path, scalarText, type Value } from "../../documents/value.js";
import { type CheckOptions, type Mismatch, readAsTyped } from "../check.js";
import type { PuppetType } from "./matching.js";
import { typeMismatches } from "./types.js";

/** As `checkValue` does for a schema: a number that does not fit is tried as its text, and untyped text as a number or boolean. */
export function checkConverting(
  given: Value,
  type: PuppetType,
  options: CheckOptions,
): { value: Value; mismatches: Mismatch[] } {
  const tried = new Set<string>();
  const otherReading = (path: Path): Value | undefined => {
    const item = path.reduce<Value | undefined>(child, given);
    if (isNumeric(item)) return scalarText(item);
    return typeof item === "string" && options.isUntypedText?.(path) ? readAsTyped(item) : undefined;
  };
  const reported = new Map<string, Mismatch>();
  // One check lists only the first mismatches.
  for (let value = given; ; ) {
    const mismatches = typeMismatches(value, type, options);
    const before = value;
    for (const found of mismatches) {
      const id = JSON.stringify(found.path);
      const reading = found.kind === "type" && !tried.has(id) ? otherReading(found.path) : undefined;
      if (reading === undefined) continue;
      tried.add(id);
      reported.set(id, found);
      value = withValueAt(value, found.path, reading);
    }
    if (value !== before) continue;
    const asWritten = (found: Mismatch): Mismatch =>
      (found.kind === "type" && reported.get(JSON.stringify(found.path))) || found;
    return { value, mismatches: mismatches.map(asWritten) };
  }
}
