import { isNumeric, type Value } from "../../documents/value.js";
import { looseEqualityKey } from "./equality.js";
import { exactNumber } from "./numbers.js";

/** Ruby's <=>: -1, 0 or 1, or undefined for values that have no order. */
export function compareValues(left: Value, right: Value): number | undefined {
  if (typeof left === "string") return typeof right === "string" ? compareText(left, right) : undefined;
  if (typeof left === "number" && typeof right === "number") return compareNumbers(left, right);
  if (isNumeric(left)) return isNumeric(right) ? compareNumbers(exactNumber(left), exactNumber(right)) : undefined;
  if (!Array.isArray(left) || !Array.isArray(right)) {
    return left === right || looseEqualityKey(left) === looseEqualityKey(right) ? 0 : undefined;
  }
  for (let at = 0; at < left.length && at < right.length; at++) {
    const order = compareValues(left[at] as Value, right[at] as Value);
    if (order !== 0) return order;
  }
  return compareNumbers(left.length, right.length);
}

export function compareNumbers(left: number | bigint, right: number | bigint): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

/** By code point. JavaScript's own order is by UTF-16 unit, which puts an emoji before U+E000. */
export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  let at = 0;
  while (left.charCodeAt(at) === right.charCodeAt(at)) at++;
  return compareNumbers(left.codePointAt(at) ?? -1, right.codePointAt(at) ?? -1);
}
