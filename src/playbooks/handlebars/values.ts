import { isMapping, isNumeric, Numeral, numberOf, Sensitive, type Value } from "../../documents/value.js";

const INTEGER = /^-?\d+$/;
const INDEX = /^\d+$/;

/** The value as Jet prints it. The value must have no Sensitive in it. */
export function printValue(value: Value): string {
  return printRevealing(value, undefined);
}

/** Prints a value and passes each secret in it to `reveal`. With no `reveal`, a Sensitive throws. */
export function printRevealing(value: Value, reveal: ((secret: Sensitive<Value>) => void) | undefined): string {
  if (typeof value === "string") return value;
  if (value === null) return "";
  if (value instanceof Numeral) return value.text;
  if (Array.isArray(value)) return `[${value.map((item) => `${printRevealing(item, reveal)}, `).join("")}]`;
  if (isMapping(value)) return "[object]";
  if (reveal === undefined || !(value instanceof Sensitive)) return String(value);
  reveal(value);
  return printRevealing(value.unwrap(), reveal);
}

/** The content of a Sensitive, or the value itself. */
export function unwrapped(value: Value): Value {
  return value instanceof Sensitive ? value.unwrap() : value;
}

export function sensitiveIf(isSensitive: boolean, value: Value): Value {
  return isSensitive ? new Sensitive(value) : value;
}

/** An entry of a map or an item of a list. */
export function member(container: Value, key: string): Value | undefined {
  if (isMapping(container)) return container.get(key);
  return Array.isArray(container) && INDEX.test(key) ? container[Number(key)] : undefined;
}

/** Every digit of an integer. Undefined for anything else, such as `1.0`. */
export function integerText(value: Value): string | undefined {
  if (!isNumeric(value)) return undefined;
  const text = value instanceof Numeral ? value.json : String(value);
  if (text === "-0") return "0";
  return INTEGER.test(text) ? text : undefined;
}

/** Compares digits, which is exact at any size and takes linear time. */
export function compareIntegers(left: string, right: string): number {
  const sign = left.startsWith("-") ? -1 : 1;
  if (left.startsWith("-") !== right.startsWith("-")) return sign;
  return sign * (left.length - right.length || Number(left > right) - Number(left < right));
}

/** Equality with no coercion: an integer equals no float and no text. Sensitive values are compared by content. */
export function areEqual(leftValue: Value, rightValue: Value): boolean {
  const left = unwrapped(leftValue);
  const right = unwrapped(rightValue);
  if (left === right) return true;
  if (isNumeric(left) && isNumeric(right)) {
    return integerText(left) === integerText(right) && numberOf(left) === numberOf(right);
  }
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, at) => areEqual(item, right[at] ?? null));
  }
  if (!isMapping(left) || !isMapping(right) || left.size !== right.size) return false;
  for (const [key, item] of left) {
    const other = right.get(key);
    if (other === undefined || !areEqual(item, other)) return false;
  }
  return true;
}
