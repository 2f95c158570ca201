import { Numeral } from "./value.js";

const JSON_NUMBER = /^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$/;
const INTEGER = /^(0|[1-9][0-9_]*|0b_*[01][01_]*|0x_*[0-9a-fA-F][0-9a-fA-F_]*)$/;
const FLOAT = /^([0-9][0-9_]*|(?=\.[0-9]))\.([0-9_]*)([eE][-+][0-9]+)?$/;
const BASE_60 = /^([1-9][0-9_]*(?::[0-5]?[0-9])+)(\.[0-9_]*)?$/;

// Converting between bases takes more than linear time, and no real number is this long.
const LONGEST_CONVERTED = 1000;

/**
 * A playbook's number that may be a version, a hash or an ID, such as `1.10`. It is never rendered in another spelling.
 */
export class AmbiguousNumber extends Numeral {}

/** A plain number if JavaScript prints it as `text`, else a `Numeral`. `json` is the same number in JSON's syntax. */
export function numberWithSpelling(text: string, json: string): number | Numeral {
  const number = Number(json);
  // JavaScript's own exponent form, 1e+21, is text to YAML 1.1, so it is not treated as a plain number.
  return String(number) === text && !text.includes("e") ? number : new Numeral(text, json);
}

export function parseJsonNumber(text: string): number | Numeral | undefined {
  return JSON_NUMBER.test(text) ? numberWithSpelling(text, text) : undefined;
}

/** A YAML 1.1 integer or float, other than octal, infinity and not-a-number. */
export function parseYamlNumber(text: string): number | Numeral | undefined {
  if (JSON_NUMBER.test(text) && !/[eE]/.test(text)) return numberWithSpelling(text, text);
  if (text.length > LONGEST_CONVERTED) return undefined;
  const sign = text.startsWith("-") ? "-" : "";
  const unsigned = text.replace(/^[-+]/, "");
  const digits = (part = ""): string => part.replaceAll("_", "");
  if (INTEGER.test(unsigned)) return numberWithSpelling(text, sign + BigInt(digits(unsigned)));
  const float = FLOAT.exec(unsigned);
  if (float !== null) {
    return numberWithSpelling(text, `${sign}${BigInt(digits(float[1]))}.${digits(float[2]) || "0"}${float[3] ?? ""}`);
  }
  const base60 = BASE_60.exec(unsigned);
  if (base60 === null) return undefined;
  const whole = digits(base60[1])
    .split(":")
    .reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return numberWithSpelling(text, `${sign}${whole}${base60[2] === undefined ? "" : digits(base60[2]).padEnd(2, "0")}`);
}

/** Whether the nearest JavaScript number is another number than the one written. */
export function losesDigits({ json }: Numeral): boolean {
  const number = Number(json);
  return !Number.isFinite(number) || significantDigits(String(number)) !== significantDigits(json);
}

function significantDigits(json: string): string {
  const digits = json.replace(/[eE].*|[-.]/g, "").replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end);
}
