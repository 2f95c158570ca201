import { Deferred, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { TypeSyntaxError } from "../../schemas/puppet/syntax.js";
import { describeSyntaxError, parseType, typeMismatches } from "../../schemas/puppet/types.js";
import { CallError } from "../call-error.js";
import { type CoreFunctions, required } from "./declare.js";

/** A Deferred needs no mark, as its result is always Sensitive. */
export function markSensitive(value: Value): Value {
  return value instanceof Deferred ? value : new Sensitive(value);
}

// Matches a type that tests a secret's content, such as Sensitive[Enum[a]]. Sensitive[String] reveals no more than an
// error message does.
const ASKS_OF_CONTENT = /Sensitive\s*\[[^\]]*\[/;

function isA(value: Value, type: string): Value {
  try {
    const fits = typeMismatches(value, parseType(type)).length === 0;
    return valueStats(value).sensitive && ASKS_OF_CONTENT.test(type) ? new Sensitive(fits) : fits;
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
