import type { Dialect } from "./dialect.js";
import { isExpressionKey } from "./intrinsics.js";
import { numberWithSpelling } from "./numbers.js";
import { isMapping, type Mapping, type Scalar, type Value } from "./value.js";

// YAML 1.2 as Jet reads it: yes, on and 0755 are text, and 0o755 is a number.
const WORDS = new Map<string, Scalar>([
  ...["", "~", "null", "Null", "NULL"].map((word) => [word, null] as const),
  ...["true", "True", "TRUE"].map((word) => [word, true] as const),
  ...["false", "False", "FALSE"].map((word) => [word, false] as const),
]);

const INTEGER = /^([-+]?)(0|[1-9]\d*|0x[\da-fA-F]+|0o[0-7]+|0b[01]+)$/;
const FLOAT = /^([-+]?)(?=\.?\d)(?!\d+$)(\d*)\.?(\d*)([eE][-+]?\d+)?$/;
const LONGEST_NUMBER = 100;

/** The tag of a task. */
interface TaskTag {
  readonly name: string;
  /** False if text or a list followed the tag. */
  readonly hasKeys: boolean;
  /** The text that followed the tag. */
  readonly text: string | undefined;
}

// Kept beside the map, so that `<<` and aliases treat a task as any other map.
const tags = new WeakMap<Mapping, TaskTag>();

export const tagOf = (value: Value | undefined): TaskTag | undefined =>
  isMapping(value) ? tags.get(value) : undefined;

function scalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.length > LONGEST_NUMBER) return text;
  const integer = INTEGER.exec(text);
  if (integer !== null)
    return numberWithSpelling(text, String(BigInt(integer[2] as string) * (integer[1] === "-" ? -1n : 1n)));
  const [, sign, whole = "", fraction, exponent = ""] = FLOAT.exec(text) ?? [];
  if (sign === undefined || !Number.isFinite(Number(text))) return text;
  return numberWithSpelling(text, `${sign === "-" ? sign : ""}${BigInt(whole)}.${fraction || "0"}${exponent}`);
}

/** Jet's scalars with no tags, for reading the output of a program. */
export const jetDataDialect: Dialect = { scalar, tagged: () => undefined };

export const jetDialect: Dialect = {
  scalar,
  tagged(tag, content) {
    const name = tag.slice(1);
    if (isExpressionKey(`Fn::${name}`) || name === "Replace") return new Map([[`Fn::${name}`, content]]);
    const map = isMapping(content) ? content : new Map();
    const text = typeof content === "string" ? content : undefined;
    tags.set(map, { name, hasKeys: isMapping(content) || content === "", text });
    return map;
  },
};
