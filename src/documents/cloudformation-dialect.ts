import { nearest } from "../diagnostics/suggest.js";
import type { Dialect } from "./dialect.js";
import { parseYamlNumber } from "./numbers.js";
import type { Scalar, Value } from "./value.js";

// YAML 1.1 as CloudFormation reads it: y and n are text, and so are dates.
const WORDS = new Map<string, Scalar>([
  ...["", "~", "null", "Null", "NULL"].map((word) => [word, null] as const),
  ...["true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"].map((word) => [word, true] as const),
  ...["false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"].map((word) => [word, false] as const),
]);

const LEADING_ZERO = /^[-+]?0[0-9_]+(\.[0-9_]*)?$/;

// The first dot that is not inside a {{ .Name }} placeholder.
const ATTRIBUTE_PATH = /^((?:\{\{[^{}]*\}\}|[^.{])+)\.(.*)$/s;

const OWN_TAGS = ["Call", "Deferred", "Block", "Var"];
const COMMON_TAGS = new Set(["Ref", "GetAtt", "Sub", ...OWN_TAGS]);
const GUESSED_TAGS = new Map([
  ["Lookup", "!Call [lookup, …]"],
  ["Param", "!Call [param, …]"],
  ["Sensitive", "!Call [sensitive, …]"],
  ["Env", "!Deferred [env, …]"],
]);

/**
 * The Kombustion tag that `name` may be a mistake for. An unknown tag is only a warning, since a macro may define it.
 */
function suggestTag(name: string): string | undefined {
  if (COMMON_TAGS.has(name)) return undefined;
  const own = nearest(name, OWN_TAGS, 2);
  return own === undefined ? GUESSED_TAGS.get(name) : `!${own}`;
}

export const cloudFormationDialect: Dialect = {
  scalar(text, warn) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
    if (!/^[-+.0-9]/.test(text)) return text;
    if (LEADING_ZERO.test(text)) {
      warn("leading-zero", "A number with a leading zero is kept as text, with all its digits.", "Put it in quotes.");
      return text;
    }
    const number = parseYamlNumber(text);
    if (number !== undefined && text.includes(":")) {
      warn("base-60", "YAML 1.1 reads digits joined by colons as one number in base 60.", "Put it in quotes.");
    }
    return number ?? text;
  },

  tagged(tag, content, warn) {
    const name = tag.slice(1);
    const meant = suggestTag(name);
    if (meant !== undefined)
      warn("unknown-tag", `${tag} is passed on to CloudFormation as Fn::${name}.`, `Did you mean ${meant}?`);
    const key = name === "Ref" || name === "Condition" ? name : `Fn::${name}`;
    const parts = name === "GetAtt" && typeof content === "string" ? ATTRIBUTE_PATH.exec(content) : null;
    return new Map<string, Value>([[key, parts === null ? content : parts.slice(1)]]);
  },
};
