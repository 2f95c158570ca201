import { randomUUID } from "node:crypto";
import { losesDigits } from "../../documents/numbers.js";
import { fromJson, Numeral, type Value } from "../../documents/value.js";

const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;
const DECIMAL = /(?<![\w.])\d+\.\d+(?![\w.])/g;

/**
 * The JSON that cue printed, in which an integer keeps all its digits. So does a decimal that is written out in `script`,
 * such as the version 5.10. One that was computed does not, since cue gives 5.0 for 10/2. Throws if it cannot be read.
 */
export function readOutput(json: string, script = ""): Value {
  const written = new Set(script.match(DECIMAL));
  // JSON.parse does not show a number's text, so it goes through as a string that no data can imitate.
  const mark = randomUUID();
  let isInString = false;
  const marked = json.replace(TOKEN, (token) => {
    if (token === '"') isInString = !isInString;
    if (isInString || token === '"' || String(Number(token)) === token) return token;
    const isKept = /^-?\d+$/.test(token) ? losesDigits(new Numeral(token, token)) : written.has(token.replace("-", ""));
    if (!isKept && !Number.isFinite(Number(token))) throw new RangeError("A number is too large.");
    return isKept ? `"${mark}${token}"` : token;
  });
  return fromJson(
    JSON.parse(marked, (_key, value) =>
      typeof value === "string" && value.startsWith(mark)
        ? new Numeral(value.slice(mark.length), value.slice(mark.length))
        : value,
    ),
  );
}
