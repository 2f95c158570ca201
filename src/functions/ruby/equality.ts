import { isMapping, isNumeric, Numeral, numberOf, Sensitive, type Value } from "../../documents/value.js";
import { floatText, isRubyFloat } from "./numbers.js";

/**
 * The same text for values that Ruby's eql? counts equal: 1 is not 1.0, and the order of a map does not count. It
 * holds the content of any Sensitive value, so it must never be shown.
 */
export function equalityKey(value: Value): string {
  return keyOf(value, floatText);
}

/** Like `equalityKey`, for Ruby's ==, under which 1 equals 1.0. */
export function looseEqualityKey(value: Value): string {
  return keyOf(value, (float) => String(Number.isInteger(float) ? BigInt(float) : float));
}

function keyOf(value: Value, floatKey: (float: number) => string): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (isNumeric(value)) {
    if (isRubyFloat(value)) return floatKey(numberOf(value));
    return value instanceof Numeral ? value.json.replace(/^-0$/, "0") : String(value);
  }
  if (typeof value !== "object" || value === null) return String(value);
  const inner = (item: Value): string => keyOf(item, floatKey);
  if (Array.isArray(value)) return `[${value.map(inner).join()}]`;
  if (isMapping(value)) {
    const entries = Array.from(value, ([key, item]) => `${inner(key)}:${inner(item)}`);
    return `{${entries.sort().join()}}`;
  }
  if (value instanceof Sensitive) return `Sensitive(${inner(value.unwrap())})`;
  return `Deferred(${inner(value.name)},${value.args.map(inner).join()})`;
}
