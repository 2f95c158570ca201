import { type Directive, padNumber, padWithSpaces, signOf } from "./directive.js";
import { withoutTrailing } from "./text.js";

/** 0.`digits` times ten to the power of `point`. `digits` has no zero at either end, so zero has none at all. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

const DEFAULT_PRECISION = 6;
const FRACTION_BITS = 52;

// When it keeps this many digits or fewer, Ruby rounds 2.675 as a tie, though the nearest float is a little less.
const MOST_DIGITS_ROUNDED_AS_WRITTEN = 14;

/** For %f, %e, %E, %g, %G, %a and %A. */
export function formatFloat(number: number | bigint, directive: Directive): string {
  const { conversion, flags, precision = DEFAULT_PRECISION } = directive;
  const sign = signOf(number < 0 || Object.is(number, -0), directive);
  const keepsPoint = flags.includes("#");
  if (typeof number === "bigint" && conversion === "f") {
    const digits = String(number < 0n ? -number : number);
    return padNumber(sign, fixed({ digits, point: digits.length }, precision, false), directive);
  }
  const magnitude = Math.abs(Number(number));
  if (magnitude === Infinity) return padWithSpaces(`${sign}Inf`, directive);
  const style = conversion.toLowerCase();
  let body: string;
  if (style === "a") body = hexadecimal(magnitude, directive.precision, keepsPoint);
  else if (style === "g") body = general(magnitude, precision || 1, keepsPoint);
  else if (style === "e")
    body = scientific(
      round(magnitude, () => precision + 1),
      precision,
      keepsPoint,
    );
  else
    body = fixed(
      round(magnitude, (point) => point + precision),
      precision,
      keepsPoint,
    );
  const text = padNumber(style === "a" ? `${sign}0x` : sign, body, directive);
  return style === conversion ? text : text.toUpperCase();
}

function fixed({ digits, point }: Decimal, places: number, keepsPoint: boolean): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point >= 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  return places > 0 || keepsPoint ? `${whole}.${fraction.padEnd(places, "0")}` : whole;
}

function scientific({ digits, point }: Decimal, places: number, keepsPoint: boolean): string {
  const exponent = String(Math.abs(point - 1)).padStart(2, "0");
  return `${fixed({ digits, point: 1 }, places, keepsPoint)}e${point < 1 ? "-" : "+"}${exponent}`;
}

function general(magnitude: number, significant: number, keepsZeros: boolean): string {
  const decimal = round(magnitude, () => significant);
  const shown = keepsZeros ? significant : decimal.digits.length;
  return decimal.point < -3 || decimal.point > significant
    ? scientific(decimal, shown - 1, keepsZeros)
    : fixed(decimal, Math.max(0, shown - decimal.point), keepsZeros);
}

const ZERO: Decimal = { digits: "", point: 1 };

/** Half to even. `digitsKept` says how many significant digits stay, given where the point is. */
function round(magnitude: number, digitsKept: (point: number) => number): Decimal {
  if (magnitude === 0) return ZERO;
  const { digits, point } = exactDecimal(magnitude);
  const kept = digitsKept(point);
  if (kept >= digits.length) return { digits, point };
  if (kept < 0) return ZERO;
  const written = magnitude.toExponential().replace(/\.|e.*/g, "");
  const isWrittenTie = kept > 0 && kept <= MOST_DIGITS_ROUNDED_AS_WRITTEN && written.slice(kept) === "5";
  const dropped = isWrittenTie ? "5" : digits.slice(kept);
  const head = BigInt(digits.slice(0, kept));
  const rounded = dropped > "5" || (dropped === "5" && head % 2n === 1n) ? head + 1n : head;
  if (rounded === 0n) return ZERO;
  return { digits: withoutTrailing(String(rounded), "0"), point: point + String(rounded).length - kept };
}

function exactDecimal(magnitude: number): Decimal {
  const { mantissa, exponent } = binaryParts(magnitude);
  const digits = String(exponent >= 0 ? mantissa << BigInt(exponent) : mantissa * 5n ** BigInt(-exponent));
  return { digits: withoutTrailing(digits, "0"), point: digits.length + Math.min(0, exponent) };
}

/** A positive number as a mantissa of 53 bits times a power of two. */
function binaryParts(magnitude: number): { mantissa: bigint; exponent: number } {
  let scaled = magnitude;
  let exponent = 0;
  for (; scaled < 2 ** FRACTION_BITS; exponent--) scaled *= 2;
  for (; scaled >= 2 ** (FRACTION_BITS + 1); exponent++) scaled /= 2;
  return { mantissa: BigInt(scaled), exponent };
}

function hexadecimal(magnitude: number, places: number | undefined, keepsPoint: boolean): string {
  let { mantissa, exponent } = magnitude === 0 ? { mantissa: 0n, exponent: -FRACTION_BITS } : binaryParts(magnitude);
  if (places !== undefined && places * 4 < FRACTION_BITS) {
    const unit = 1n << BigInt(FRACTION_BITS - places * 4);
    const isOdd = (mantissa & unit) !== 0n;
    mantissa = ((mantissa + unit / 2n - (isOdd ? 0n : 1n)) / unit) * unit;
    if (mantissa >> BigInt(FRACTION_BITS + 1) > 0n) [mantissa, exponent] = [mantissa / 2n, exponent + 1];
  }
  const digits = mantissa.toString(16);
  const fraction = withoutTrailing(digits.slice(1), "0").padEnd(places ?? 0, "0");
  const power = exponent + FRACTION_BITS;
  return `${digits[0]}${fraction !== "" || keepsPoint ? "." : ""}${fraction}p${power < 0 ? "" : "+"}${power}`;
}
