import { failure } from "../../diagnostics/diagnostic.js";
import type { Value } from "../../documents/value.js";
import type { Mismatch } from "../check.js";
import { withinPatternLimit } from "../time-limit.js";
import { BUILT_IN_TYPES, type TypeScope } from "./aliases.js";
import { type MatchOptions, mismatchesOf, type PuppetType } from "./matching.js";
import type { TypeSyntaxError } from "./syntax.js";

/** Throws a `TypeSyntaxError`. */
export function parseType(text: string, scope: TypeScope = BUILT_IN_TYPES): PuppetType {
  return scope.parse(text);
}

/** Whether a type expression may name an alias. */
export const mentionsAlias = (text: string): boolean => /\w::[A-Z]/.test(text);

export function typeMismatches(value: Value, type: PuppetType, options: MatchOptions = {}): Mismatch[] {
  const check = (): Mismatch[] => mismatchesOf(value, type, options);
  if (!mentionsAlias(type.text)) return /pattern/i.test(type.text) ? withinPatternLimit(check) : check();
  try {
    // An alias may hide a pattern.
    return withinPatternLimit(check);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw failure("type-alias", "The value and its recursive type are nested too deep to check.", {
      hint: "Let the type refer to itself through fewer other aliases.",
    });
  }
}

/** Continues a sentence about the type's text, as in "The type is not valid …". */
export function describeSyntaxError({ message, offset }: TypeSyntaxError): string {
  return `is not a valid type: at character ${offset + 1}, ${message}`;
}
