import type { Dialect } from "./dialect.js";
import { numberWithSpelling } from "./numbers.js";
import type { Scalar } from "./value.js";

// YAML 1.1 as Ruby reads it: words in any case, octal, and commas between digits. Dates stay text.
const WORDS = new Map<string, Scalar>([
  ...["", "~", "null"].map((word) => [word, null] as const),
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);

const INTEGER = /^(0b[01_,]*[01][_,]*|0x[\da-fA-F_,]*[\da-fA-F][_,]*|0[0-7_,]*|[1-9](?:[_,]?\d)*)$/;
const FLOAT = /^(?=\.?\d)(\d[\d_,]*)?\.(\d*)([eE][-+]\d+)?$/;
const BASE_60 = /^[-+]?\d[\d_]*(?::[0-5]?\d){1,2}(\.[\d_]*)?$/;
const LONGEST_NUMBER = 1000;

export const hieraDialect: Dialect = {
  scalar(text) {
    const word = text.length <= 5 ? WORDS.get(text.toLowerCase()) : undefined;
    if (word !== undefined) return word;
    const json = text.length <= LONGEST_NUMBER ? (base60(text) ?? signed(text)) : undefined;
    return json === undefined ? text : numberWithSpelling(text, json);
  },

  tagged: () => undefined,
};

function signed(text: string): string | undefined {
  const json = magnitude(text.replace(/^[-+]/, ""));
  return json !== undefined && json !== "0" && text.startsWith("-") ? `-${json}` : json;
}

function magnitude(text: string): string | undefined {
  const digits = (part = ""): string => part.replace(/[_,]/g, "");
  if (INTEGER.test(text)) return String(BigInt(digits(text).replace(/^0(?=\d)/, "0o")));
  const float = FLOAT.exec(text);
  return float === null ? undefined : `${BigInt(digits(float[1]))}.${float[2] || "0"}${float[3] ?? ""}`;
}

/** Ruby takes the first part as hours, however many parts there are, and gives the sign to that part alone. */
function base60(text: string): string | undefined {
  const found = BASE_60.exec(text);
  if (found === null) return undefined;
  // Each part ends at an underscore that is not between two digits.
  const parts = text.split(":").map((part) => part.replace(/(?:_(?!\d)|\._).*/, "").replaceAll("_", ""));
  if (found[1] === undefined)
    return String(parts.reduce((sum, part, at) => sum + BigInt(part) * 60n ** BigInt(2 - at), 0n));
  const total = parts.reduce((sum, part, at) => sum + Number(part) * 60 ** (2 - at), 0);
  if (!Number.isFinite(total)) return undefined;
  return Number.isInteger(total) ? total.toFixed(1) : String(total);
}
