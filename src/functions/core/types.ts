import { Deferred, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { TypeSyntaxError } from "../../schemas/puppet/syntax.js";
import { describeSyntaxError, mentionsAlias, parseType, typeMismatches } from "../../schemas/puppet/types.js";
import { CallError } from "../call-error.js";
import type { CallSite } from "../frame.js";
import { typeScopeOf } from "../type-scope.js";
import { type CoreFunctions, required } from "./declare.js";

/** A Deferred needs no mark, as its result is always Sensitive. */
export function markSensitive(value: Value): Value {
  return value instanceof Deferred ? value : new Sensitive(value);
}

// Matches a type that tests a secret's content, such as Sensitive[Enum[a]]. Sensitive[String] reveals no more than an
// error message does. An alias may hide such a test.
const ASKS_OF_CONTENT = /Sensitive\s*\[[^\]]*\[/;

async function isA(this: CallSite, value: Value, type: string): Promise<Value> {
  const types = await typeScopeOf(type, this.frame);
  try {
    const fits = typeMismatches(value, parseType(type, types)).length === 0;
    return valueStats(value).sensitive && (ASKS_OF_CONTENT.test(type) || mentionsAlias(type))
      ? new Sensitive(fits)
      : fits;
  } catch (error) {
    if (!(error instanceof TypeSyntaxError)) throw error;
    // This quotes the type, which cannot be a secret: the parameter takes no Sensitive value.
    throw new CallError(`argument 2 (type) ${describeSyntaxError(error)}`, { hint: error.hint });
  }
}

export const TYPE_FUNCTIONS: CoreFunctions = {
  is_a: {
    description: 'Whether a value is of a Puppet type, written as text: is_a(80, "Integer[1, 65535]") gives true.',
    reads: "nothing",
    dispatch: [{ params: [required("value", "Any"), required("type", "String")], returns: "Boolean", run: isA }],
  },

  sensitive: {
    description:
      "Marks a value as a secret, so that neither it nor what is computed from it is ever printed. A Deferred passes unchanged: sensitive(abc) gives a Sensitive[String].",
    reads: "nothing",
    dispatch: [{ params: [required("value", "Any")], returns: "Variant[Sensitive, Deferred]", run: markSensitive }],
  },
};
