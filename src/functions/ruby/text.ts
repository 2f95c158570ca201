import { isMapping, Numeral, type Value } from "../../documents/value.js";
import { floatText, isRubyFloat } from "./numbers.js";

const LONGEST_EXCERPT = 80;

const ESCAPED = /["\\\p{Cc}\p{Cs}\p{Cn}\u2028\u2029]|#(?=[{$@])/gu;
const ESCAPES: Record<string, string> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\f": "\\f",
  "\v": "\\v",
  "\b": "\\b",
  "\x07": "\\a",
  "\x1b": "\\e",
  '"': '\\"',
  "\\": "\\\\",
  "#": "\\#",
  "\x7f": "\\u007F",
  "\x85": "\x85",
};

/** Ruby's to_s, except that a number keeps its spelling. Throws on a Sensitive or Deferred value. */
export function rubyText(value: Value): string {
  if (value === null) return "";
  return typeof value === "string" ? value : inspect(value);
}

/** Ruby's inspect, as in `{"a"=>[1, nil]}`. */
export function inspect(value: Value): string {
  if (value === null) return "nil";
  if (typeof value === "string") return `"${value.replace(ESCAPED, escapeCharacter)}"`;
  if (typeof value === "number") return isRubyFloat(value) ? floatText(value) : String(value);
  if (value instanceof Numeral) return value.text;
  if (Array.isArray(value)) return `[${value.map(inspect).join(", ")}]`;
  if (!isMapping(value)) return String(value);
  return `{${Array.from(value, ([key, item]) => `${inspect(key)}=>${inspect(item)}`).join(", ")}}`;
}

/** The start of a text in quotes, for the detail of a refusal. */
export function excerpt(text: string): string {
  return inspect(text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}…` : text);
}

function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16).toUpperCase();
  return ESCAPES[character] ?? (hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`);
}

/** How many code points the text has, which is what Ruby counts. */
export function characterCount(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at = afterCharacter(text, at)) count++;
  return count;
}

/** The offset after the code point at an offset. */
export function afterCharacter(text: string, offset: number): number {
  return offset + ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);
}

/** `text` without any of `characters` at its end. A pattern anchored only at the end would take quadratic time. */
export function withoutTrailing(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Ruby's strip, which removes only ASCII white space and NUL. */
export function strip(text: string): string {
  return withoutTrailing(text.replace(/^[\0\t-\r ]+/, ""), "\0\t\n\v\f\r ");
}
