import { compareNumbers, compareText } from "./order.js";
import { withoutTrailing } from "./text.js";

const PART = /[-.]|\d+|[^-.\d]+/g;

/** Puppet's order of versions: -1, 0 or 1. */
export function compareVersions(left: string, right: string): number {
  const rightParts = right.matchAll(PART);
  for (const [part] of left.matchAll(PART)) {
    const other: string | undefined = rightParts.next().value?.[0];
    if (other === undefined) break;
    if (part !== other) return compareParts(part, other);
  }
  return compareText(left, right);
}

function compareParts(left: string, right: string): number {
  for (const separator of "-.") {
    if (left === separator || right === separator) return left === separator ? -1 : 1;
  }
  // A number with a leading zero is compared as text, like the digits of a fraction.
  const areNumbers = /^[1-9]/.test(left) && /^[1-9]/.test(right);
  const byLength = areNumbers ? compareNumbers(left.length, right.length) : 0;
  return byLength || compareText(left.toUpperCase(), right.toUpperCase());
}

/** Drops the zeros and dots that end the part before any dash. As in Puppet, that makes 1.10 into 1.1. */
export function withoutTrailingZeros(version: string): string {
  return withoutTrailing(version, "-").replace(/^[^-]*/, (release) => withoutTrailing(release, ".0"));
}
