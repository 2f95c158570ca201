import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { isMapping, isNumeric, numberOf, type Value } from "../../documents/value.js";
import { unwrapped } from "./values.js";

/** The boolean that a person would read in a text, such as `no`, which YAML 1.2 leaves as text. */
export function spelledBoolean(value: Value): boolean | undefined {
  const word = typeof value === "string" ? /^\s*(?:(true|yes|on)|false|no|off)\s*$/i.exec(value) : null;
  return word === null ? undefined : word[1] !== undefined;
}

/** To Jet, all non-empty text is true. Text that spells false is refused, because nobody means it to be true. */
export function isTruthy(value: Value, place: () => Place, includeZero = false): boolean {
  const content = unwrapped(value);
  if (Array.isArray(content)) return content.length > 0;
  if (isMapping(content)) return content.size > 0;
  if (spelledBoolean(content) === false) {
    throw failure("ambiguous-condition", "This is text that spells false, and any text counts as true.", {
      ...place(),
      hint: 'Write false, with no quotes, where the value is set. To test text, use eq, as in (eq answer "yes").',
    });
  }
  if (!isNumeric(content)) return Boolean(content);
  const number = numberOf(content);
  return !Number.isNaN(number) && (includeZero || number !== 0);
}
