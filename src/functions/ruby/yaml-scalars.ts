import { hieraDialect } from "../../documents/hiera-dialect.js";
import { AmbiguousNumber } from "../../documents/numbers.js";
import { isNumeric, Numeral, numberOf, type Scalar } from "../../documents/value.js";
import { checkTextLength } from "../result-size.js";
import { floatText, isRubyFloat, losslessJson } from "./numbers.js";
import { characterCount, rubyText } from "./text.js";

/** Where a scalar goes. */
interface ScalarPosition {
  /** The column of the scalar's first character. */
  readonly column: number;
  /** The indentation of the scalar's further lines. */
  readonly indent: number;
  /** The indentation that one level of nesting adds. */
  readonly indentation: number;
  /** Past this column, a line is folded at its next space. */
  readonly width: number;
}

const UNPRINTABLE = /[^\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const ESCAPED = new RegExp(`["\\\\\\n]|${UNPRINTABLE.source}`, "gu");
const ESCAPES: Record<string, string> = {
  "\0": "0",
  "\x07": "a",
  "\b": "b",
  "\t": "t",
  "\n": "n",
  "\v": "v",
  "\f": "f",
  "\r": "r",
  "\x1b": "e",
  '"': '"',
  "\\": "\\",
  "\x85": "N",
  "\u2028": "L",
  "\u2029": "P",
};

const STARTS_WITH_MARK = /^[^\p{Alphabetic}\p{M}\p{Nd}\p{Pc}][^"]*$/u;
const UNFIT_FOR_PLAIN = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.|-?\u00a0|\w+:\u00a0)|:(?: |$)| #| $|\n/;

// What Ruby would read as a time, date, symbol or special float, and what looks like a mistaken octal number.
const TYPED_IN_RUBY =
  /^-?\d{4}-\d\d?-\d\d?(?:[Tt]|\s+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d\d?:?(?:\d\d)?))?$|^\d{4}-(?:1[012]|0?\d)-(?:[12]\d|3[01]|0?\d)$|^:.|^0[0-7]*[89]|^0[bx][_,]+$/;

const readPlain = (text: string): Scalar => hieraDialect.scalar(text, () => {});

/** A scalar in the style that Ruby's YAML writer picks, with no line break at its end. */
export function yamlScalar(value: Scalar, position: ScalarPosition): string {
  if (value instanceof Numeral) return numeralText(value);
  if (typeof value !== "string") return rubyText(value);
  // A plain << would merge maps. Ruby decides that by the tag, so quotes alone are not enough.
  if (value === "<<") return "!!str '<<'";
  if (UNPRINTABLE.test(value) || value.includes(" \n")) return doubleQuoted(value, position);
  if (/\n(?!\n?$)/.test(value)) return value.endsWith(" ") ? doubleQuoted(value, position) : literal(value, position);
  if (value === "y" || value === "n" || STARTS_WITH_MARK.test(value) || value.endsWith("\n\n"))
    return doubleQuoted(value, position);
  if (!UNFIT_FOR_PLAIN.test(value) && !TYPED_IN_RUBY.test(value) && readPlain(value) === value)
    return fold(value, position);
  const quoted = fold(`'${value.replaceAll("'", "''")}'`, position);
  return quoted.replace(/\n'$/, `\n\n${" ".repeat(position.indent)}'`);
}

/** The number's own spelling, if YAML 1.1 reads that as the same number. */
function numeralText(numeral: Numeral): string {
  const read = readPlain(numeral.text);
  if (isNumeric(read) && numberOf(read) === numberOf(numeral)) return numeral.text;
  if (numeral instanceof AmbiguousNumber) return losslessJson(numeral);
  return isRubyFloat(numeral) ? floatText(numberOf(numeral)).replace("Infinity", ".inf") : numeral.json;
}

function literal(text: string, { indent, indentation }: ScalarPosition): string {
  const lines = (text.endsWith("\n") ? text.slice(0, -1) : text).split("\n");
  checkTextLength(lines.length * indent);
  const chomping = text.endsWith("\n\n") ? "+" : text.endsWith("\n") ? "" : "-";
  const margin = " ".repeat(indent);
  return `|${/^[ \n]/.test(text) ? indentation : ""}${chomping}\n${lines.map((line) => line && margin + line).join("\n")}`;
}

function doubleQuoted(text: string, position: ScalarPosition): string {
  const escaped = text.replace(ESCAPED, (character) => {
    const hex = (character.codePointAt(0) as number).toString(16).toUpperCase();
    const [letter, digits] = hex.length <= 2 ? ["x", 2] : hex.length <= 4 ? ["u", 4] : ["U", 8];
    return `\\${ESCAPES[character] ?? letter + hex.padStart(digits, "0")}`;
  });
  return fold(`"${escaped}"`, position);
}

/** A line break stands for one space between words. Only double quotes can keep more spaces after it. */
function fold(scalar: string, { column, indent, width }: ScalarPosition): string {
  if (column + scalar.length <= width) return scalar;
  const breakable = scalar.startsWith('"') ? /(?<!^"| ) (?!"$)/ : /(?<!^'| ) (?! |'$)/;
  const [first = "", ...words] = scalar.split(breakable);
  let folded = first;
  let reached = column + characterCount(first);
  for (const word of words) {
    const breaks = reached > width;
    const piece = breaks ? `${" ".repeat(indent)}${word.startsWith(" ") ? "\\" : ""}${word}` : ` ${word}`;
    folded += breaks ? `\n${piece}` : piece;
    reached = (breaks ? 0 : reached) + characterCount(piece);
    checkTextLength(folded.length);
  }
  return folded;
}
