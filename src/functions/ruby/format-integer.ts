import { type Directive, padNumber, padWithSpaces, signOf } from "./directive.js";

const BASES: Record<string, number> = { x: 16, X: 16, o: 8, b: 2, B: 2 };

/** For %d, %i, %u, %x, %X, %o, %b and %B. */
export function formatInteger(integer: bigint, directive: Directive): string {
  const { conversion, flags, precision } = directive;
  const base = BASES[conversion] ?? 10;
  // With no sign asked for, a negative number is in two's complement, and .. stands for its endless leading digits.
  const isComplement = integer < 0n && base !== 10 && !/[+ ]/.test(flags);
  const fill = isComplement ? (base - 1).toString(base) : "0";
  const dots = isComplement ? ".." : "";
  let digits = isComplement ? complement(integer, base, fill) : (integer < 0n ? -integer : integer).toString(base);
  if (precision !== undefined) digits = (integer === 0n ? "" : digits).padStart(precision - dots.length, fill);
  let prefix = "";
  if (flags.includes("#") && base === 8) prefix = isComplement || digits.startsWith("0") ? "" : "0";
  else if (flags.includes("#") && base !== 10 && integer !== 0n) prefix = `0${conversion}`;
  const lead = (isComplement ? "" : signOf(integer < 0n, directive)) + prefix + dots;
  const text =
    precision === undefined ? padNumber(lead, digits, directive, fill) : padWithSpaces(lead + digits, directive);
  return conversion === "X" ? text.toUpperCase() : text;
}

function complement(negative: bigint, base: number, fill: string): string {
  const bits = ((-negative).toString(base).length + 1) * Math.log2(base);
  const digits = BigInt.asUintN(bits, negative).toString(base);
  let start = 0;
  while (digits[start] === fill) start++;
  return fill + digits.slice(start);
}
