import type { Value } from "../documents/value.js";
import { valueStats } from "../documents/value-stats.js";
import { checkValue, type Mismatch } from "./check.js";
import type { Schema, SchemaObject } from "./json-schema.js";
import { DATA_KINDS, isDeferredPlaceholder, type ValueKind } from "./kinds.js";
import type { TypeScope } from "./puppet/aliases.js";
import { type MatchOptions, mismatchesOf } from "./puppet/matching.js";
import { TypeSyntaxError } from "./puppet/syntax.js";
import { describeSyntaxError, parseType, typeMismatches } from "./puppet/types.js";
import { isAdmittedByAny } from "./puppet/wrapper-types.js";
import { schemaFaults } from "./schema-faults.js";

/** A JSON Schema, or a Puppet type expression. */
export type DeclaredType = Schema | string;

const KINDS_IN_SCHEMA: Record<string, ValueKind[]> = {
  null: ["Undef"],
  boolean: ["Boolean"],
  integer: ["Integer"],
  number: ["Integer", "Float"],
  string: ["String"],
  array: ["Array"],
  object: ["Hash"],
};

/** Why `type` is invalid or fits no value. Each reason is a sentence that starts with `name`. */
export function declaredTypeFaults(type: unknown, name: string, types?: TypeScope): string[] {
  if (typeof type !== "string") return schemaFaults(type, name);
  try {
    if (parseType(type, types).kinds.length > 0) return [];
    const hint = /^\s*Regexp/.test(type) ? " For text that matches, use Pattern." : "";
    return [`${name} is ${type}, which no value fits.${hint}`];
  } catch (error) {
    if (!(error instanceof TypeSyntaxError)) throw error;
    return [`${name}, ${type.slice(0, 200)}, ${describeSyntaxError(error)}. ${error.hint ?? ""}`.trim()];
  }
}

/** The kinds of value that can fit `type`. */
export function kindsOf(type: DeclaredType = "Any", types?: TypeScope): readonly ValueKind[] {
  if (typeof type === "string") return parseType(type, types).kinds;
  const names = (type as SchemaObject).type;
  return names === undefined ? DATA_KINDS : [names].flat().flatMap((name) => KINDS_IN_SCHEMA[name] ?? []);
}

/**
 * Checks `value`, and gives it back with a schema's defaults filled in. With `numbersAsText`, 5.10 fits a schema's
 * `string`.
 */
export function checkDeclared(
  value: Value,
  type: DeclaredType,
  options: MatchOptions & { numbersAsText?: boolean; types?: TypeScope | undefined },
): { value: Value; mismatches: Mismatch[] } {
  if (typeof type === "string")
    return { value, mismatches: typeMismatches(value, parseType(type, options.types), options) };
  if (isDeferredPlaceholder(value)) {
    const kinds = kindsOf(type);
    return { value, mismatches: mismatchesOf(value, { text: kinds.join(" or "), kinds, test: () => true }, options) };
  }
  // A JSON Schema cannot admit a secret. A value with a Deferred placeholder in it is checked later, once resolved.
  const { sensitive, deferred } = valueStats(value);
  const refusals = isAdmittedByAny(value, { ...options, guardsSecrets: true });
  if (sensitive || deferred) return { value, mismatches: refusals === true ? [] : refusals };
  const checked = checkValue(value, type, { keepsNumbers: !options.numbersAsText });
  return { ...checked, mismatches: checked.mismatches.filter(({ severity }) => severity === "error") };
}
