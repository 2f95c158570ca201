import { numberWithSpelling } from "../../documents/numbers.js";
import { Numeral, type Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import { exactNumber, finite, floatValue, integerValue, leadingInteger, wholePart } from "../ruby/numbers.js";
import { integerRange, type RangeOptions, textRange } from "../ruby/ranges.js";
import { excerpt, rubyText } from "../ruby/text.js";
import { type CoreFunctions, optional, required } from "./declare.js";

type Bound = string | number | Numeral | null;

const BOUND = "Optional[Variant[String, Numeric]]";

function absolute(number: number | Numeral): number | Numeral {
  if (!(number instanceof Numeral)) return Math.abs(number);
  return numberWithSpelling(number.text.replace(/^-/, ""), number.json.replace(/^-/, ""));
}

function absoluteOfText(text: string): number | Numeral {
  const [, digits, fraction] = /^-?(\d+)(\.\d+)?$/.exec(text) ?? [];
  if (digits === undefined) throw new CallError("the text is not a decimal number", { detail: excerpt(text) });
  return fraction === undefined ? integerValue(BigInt(digits)) : floatValue(Number(digits + fraction));
}

function round(number: number | Numeral): number | Numeral {
  const exact = exactNumber(number);
  if (typeof exact === "bigint") return integerValue(exact);
  const nudged = exact + (exact > 0 ? 0.5 : -0.5);
  return integerValue(BigInt(Math.trunc(finite(nudged))));
}

const integerOf = (bound: Bound): bigint =>
  bound === null || typeof bound === "string" ? leadingInteger(bound ?? "") : wholePart(bound);

/** Only the first bound decides between numbers and text. Puppet takes a negative one for text, and counts wrongly. */
function range(first: Bound, last: Bound, stepping: RangeOptions): Value[] {
  const start = first instanceof Numeral ? first.json : rubyText(first);
  if (/^-?\d+$/.test(start)) return integerRange(BigInt(start), integerOf(last), stepping);
  return textRange(rubyText(first), rubyText(last), stepping);
}

function rangeBetween(first: Bound, last: Bound, given: Bound = 1): Value[] {
  const step = integerOf(given);
  if (step === 0n) throw new CallError("the step must be a whole number other than 0");
  return range(first, last, { step: step < 0n ? -step : step, excludesLast: false });
}

function rangeWritten(text: string): Value[] {
  const [, first, mark, last] = /^(\w+)(\.\.\.?|-)(\w+)$/.exec(text) ?? [];
  if (first !== undefined && last !== undefined) return range(first, last, { step: 1n, excludesLast: mark === "..." });
  throw new CallError("the text is not a range", { detail: excerpt(text), hint: "Write 0..9, or pass two arguments." });
}

export const NUMBER_FUNCTIONS: CoreFunctions = {
  abs: {
    description: "Gives a number, or text that is a decimal number, without its sign: abs(-3) gives 3.",
    dispatch: [
      { params: [required("number", "Numeric")], returns: "Numeric", run: absolute },
      { params: [required("text", "String")], returns: "Numeric", run: absoluteOfText },
    ],
  },

  round: {
    description: "Rounds to the nearest whole number, and a half away from zero: round(2.5) gives 3.",
    dispatch: [{ params: [required("number", "Numeric")], returns: "Integer", run: round }],
  },

  range: {
    description:
      "Lists the numbers from a first up to a last, or else texts that count up as from host01 to host09, with an optional step. One argument may hold both ends, as 0..9 or 0-9 does, or 0...9 to leave the last out: range(0, 10, 5) gives [0, 5, 10].",
    dispatch: [
      {
        params: [required("first", BOUND), required("last", BOUND), optional("step", BOUND)],
        returns: "Array",
        run: rangeBetween,
      },
      { params: [required("range", "String")], returns: "Array", run: rangeWritten },
    ],
  },
};
