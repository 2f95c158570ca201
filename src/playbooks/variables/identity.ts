import { KombustionError } from "../../diagnostics/diagnostic.js";
import { Deferred, isMapping, Sensitive, type Value } from "../../documents/value.js";
import { printValue } from "../handlebars/index.js";
import { KnownAtApply } from "./pending.js";

/**
 * A text that is the same for values that print alike, whatever the order of their keys. It holds their secrets, so it
 * must never be shown. Undefined if a part of the value cannot be read.
 */
export function identityOf(value: Value): string | undefined {
  try {
    return JSON.stringify(plain(value));
  } catch (error) {
    if (error instanceof KnownAtApply || error instanceof KombustionError) return undefined;
    throw error;
  }
}

function plain(value: Value): unknown {
  if (value instanceof Sensitive) return plain(value.unwrap());
  if (value instanceof Deferred) return { call: value.name, args: value.args.map(plain) };
  if (isMapping(value)) return { map: [...value.keys()].sort().map((key) => [key, plain(value.get(key) ?? null)]) };
  return Array.isArray(value) ? value.map(plain) : printValue(value);
}
