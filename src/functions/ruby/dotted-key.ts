import { strip } from "./text.js";

const SEGMENT = /(?:[\t-\r ]*(?:"([^"]+)"|'([^']+)')[\t-\r ]*|([^'".]+))(\.|$)/y;

/**
 * The segments of a key such as `servers.0."a.b"`, or undefined if it is malformed. An unquoted whole number is an
 * index, unless it is the whole key.
 */
export function splitDottedKey(key: string): (string | number)[] | undefined {
  if (!/['".]/.test(key)) return [key];
  const segments: (string | number)[] = [];
  SEGMENT.lastIndex = 0;
  for (let found = SEGMENT.exec(key); found !== null; found = SEGMENT.exec(key)) {
    const [, doubleQuoted, singleQuoted, unquoted = "", dot] = found;
    const word = strip(unquoted);
    segments.push(doubleQuoted ?? singleQuoted ?? (/^[-+]?\d+$/.test(word) ? Number(word) || 0 : word));
    if (dot === "") return segments;
  }
  return undefined;
}
