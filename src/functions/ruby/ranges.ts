import type { Value } from "../../documents/value.js";
import { checkItemCount, checkTextLength } from "../result-size.js";
import { integerValue } from "./numbers.js";
import { compareText } from "./order.js";

export interface RangeOptions {
  /** At least 1. */
  readonly step: bigint;
  readonly excludesLast: boolean;
}

export function integerRange(first: bigint, last: bigint, { step, excludesLast }: RangeOptions): Value[] {
  const span = last - first - (excludesLast ? 1n : 0n);
  if (span < 0n) return [];
  const count = Number(span / step) + 1;
  checkItemCount(count);
  checkTextLength(count * String(last).length);
  const [start, end, stride] = [first, last, step].map(Number) as [number, number, number];
  // Ordinary numbers are ten times as quick to count with, and are exact while all of these are.
  if (![start, end, stride, end - start].every(Number.isSafeInteger))
    return Array.from({ length: count }, (_, at) => integerValue(first + BigInt(at) * step));
  const integers = new Array<number>(count);
  for (let at = 0; at < count; at++) integers[at] = start + at * stride;
  return integers;
}

/** Texts that a step skips count against the limits too, since each text is made from the one before. */
export function textRange(first: string, last: string, { step, excludesLast }: RangeOptions): string[] {
  const texts: string[] = [];
  const stride = Number(step);
  let count = 0;
  let length = 0;
  for (const text of textsUpTo(first, last)) {
    if (excludesLast && text === last) break;
    if (count++ % stride === 0) texts.push(text);
    length += text.length;
    checkItemCount(count);
    checkTextLength(length);
  }
  return texts;
}

function* textsUpTo(first: string, last: string): Generator<string> {
  if (compareText(first, last) > 0) return;
  const longest = Buffer.byteLength(last);
  if (longest === 1 && first.length === 1) {
    for (let code = first.charCodeAt(0); code <= last.charCodeAt(0); code++) yield String.fromCharCode(code);
    return;
  }
  const beyond = successor(last);
  for (let text = first; text !== beyond; ) {
    yield text;
    if (text === last) return;
    text = successor(text);
    if (text === "" || Buffer.byteLength(text) > longest) return;
  }
}

const WRAPS: Record<string, { to: string; carry: string }> = {
  9: { to: "0", carry: "1" },
  z: { to: "a", carry: "a" },
  Z: { to: "A", carry: "A" },
};

const classOf = (character: string): "digit" | "letter" | undefined =>
  character >= "0" && character <= "9" ? "digit" : /\p{Alphabetic}/u.test(character) ? "letter" : undefined;

const following = (character: string): string => String.fromCodePoint(((character.codePointAt(0) ?? 0) + 1) % 0x110000);

/** Ruby's String#succ: letters and digits count up like an odometer, so az gives ba and 1.9 gives 2.0. */
function successor(text: string): string {
  const characters = [...text];
  let wrapped: { at: number; carry: string } | undefined;
  for (let at = characters.length - 1; at >= 0; at--) {
    const character = characters[at] as string;
    const kind = classOf(character);
    if (kind === undefined) continue;
    // A carry crosses punctuation only from digit to digit or from letter to letter.
    if (wrapped !== undefined && wrapped.at > at + 1 && kind !== classOf(wrapped.carry)) break;
    const wrap = WRAPS[character];
    characters[at] = wrap?.to ?? following(character);
    if (wrap === undefined) return characters.join("");
    wrapped = { at, carry: wrap.carry };
  }
  if (wrapped !== undefined) characters.splice(wrapped.at, 0, wrapped.carry);
  else if (text !== "") characters.push(following(characters.pop() as string));
  return characters.join("");
}
