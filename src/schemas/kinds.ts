import { asIntrinsic } from "../documents/intrinsics.js";
import { Deferred, isMapping, isNumeric, Numeral, numberOf, Sensitive, type Value } from "../documents/value.js";

export const DATA_KINDS = ["Undef", "Boolean", "Integer", "Float", "String", "Array", "Hash"] as const;
export const KINDS = [...DATA_KINDS, "Sensitive", "Deferred"] as const;

/** The broadest sorts of value, under Puppet's names. */
export type ValueKind = (typeof KINDS)[number];

/** Every whole number is an Integer, since a plugin cannot tell 1.0 from 1. */
export function kindOf(value: Value): ValueKind {
  if (value === null) return "Undef";
  if (typeof value === "string") return "String";
  if (typeof value === "boolean") return "Boolean";
  if (isNumeric(value)) return Number.isInteger(numberOf(value)) ? "Integer" : "Float";
  if (Array.isArray(value)) return "Array";
  return isMapping(value) ? "Hash" : value instanceof Sensitive ? "Sensitive" : "Deferred";
}

/** Whether a number has a fraction or was written with one, as 1.0 is. */
export function isFloat(value: number | Numeral): boolean {
  return value instanceof Numeral ? /[.eE]/.test(value.json) : !Number.isInteger(value);
}

/** A value's type for a message. The value's content is never included. */
export function describeValue(value: Value): string {
  if (value instanceof Sensitive) return `Sensitive[${kindOf(value.unwrap())}]`;
  if (isDeferredPlaceholder(value)) return `a Deferred that gives ${value.args.join(" or ")}`;
  const [intrinsic] = asIntrinsic(value) ?? [];
  return intrinsic === undefined ? kindOf(value) : `Hash (${intrinsic}, which has a value only at deploy time)`;
}

/**
 * A placeholder for a Deferred's result, for checking types before it is resolved. Its arguments are the possible
 * kinds.
 */
export function deferredPlaceholder(kinds: readonly ValueKind[]): Deferred<Value> {
  return new Deferred("", kinds);
}

export function isDeferredPlaceholder(value: Value): value is Deferred<ValueKind> {
  return value instanceof Deferred && value.name === "";
}
