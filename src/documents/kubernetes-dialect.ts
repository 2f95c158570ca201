import type { Dialect } from "./dialect.js";
import type { Scalar } from "./value.js";

// YAML 1.1 as kubectl reads it, so that a file means here what it means in a cluster.
const spellings = (word: string): string[] => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)];
const WORDS = new Map<string, Scalar>([
  ...["", "~", "null"].flatMap(spellings).map((word) => [word, null] as const),
  ...["true", "yes", "y", "on"].flatMap(spellings).map((word) => [word, true] as const),
  ...["false", "no", "n", "off"].flatMap(spellings).map((word) => [word, false] as const),
]);

const NUMBER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?)$/i;

export const kubernetesDialect: Dialect = {
  scalar(text) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
    const [, sign, digits] = (text.startsWith("_") ? null : NUMBER.exec(text.replaceAll("_", ""))) ?? [];
    const number = Number(digits?.replace(/^0(?=[0-7]+$)/, "0o"));
    return Number.isFinite(number) ? (sign === "-" ? -number : number) : text;
  },
  tagged: () => undefined,
};
