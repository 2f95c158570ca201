import { Numeral } from "../../documents/value.js";
import { strip } from "./text.js";

export type Segment = string | number | Numeral;

const SEGMENT = /(?:[\t-\r ]*(?:"([^"]+)"|'([^']+)')[\t-\r ]*|([^'".]+))(\.|$)/y;

/**
 * The segments of a key such as `servers.0."a.b"`, or undefined if it is malformed. An unquoted whole number is an
 * index, unless it is the whole key.
 */
export function splitDottedKey(key: string): Segment[] | undefined {
  if (!/['".]/.test(key)) return [key];
  const segments: Segment[] = [];
  SEGMENT.lastIndex = 0;
  for (let found = SEGMENT.exec(key); found !== null; found = SEGMENT.exec(key)) {
    const [, doubleQuoted, singleQuoted, unquoted = "", dot] = found;
    segments.push(doubleQuoted ?? singleQuoted ?? readWord(strip(unquoted)));
    if (dot === "") return segments;
  }
  return undefined;
}

function readWord(word: string): Segment {
  if (!/^[-+]?\d+$/.test(word)) return word;
  if (Number.isSafeInteger(Number(word))) return Number(word) || 0;
  // The digits are kept, since a rounded number would be a different key.
  const digits = word.replace(/^\+?(-?)0*/, "$1");
  return new Numeral(digits, digits);
}
