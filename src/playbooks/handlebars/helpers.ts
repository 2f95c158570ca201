import { describeKind, isMapping, isNumeric, type Value } from "../../documents/value.js";
import type { Branch } from "./syntax.js";
import { spelledBoolean } from "./truth.js";
import { areEqual, compareIntegers, integerText } from "./values.js";
import { trimEnd, trimStart } from "./whitespace.js";

export type Refuse = (problem: string, hint: string) => never;

interface Helper {
  readonly minArgs: number;
  readonly maxArgs: number;
  /** The helper's arguments, as a hint shows them. */
  readonly usage: string;
  /** Sensitive arguments arrive unwrapped. A helper that `evaluate.ts` implements has no `apply`. */
  readonly apply?: (args: readonly Value[], refuse: Refuse) => Value;
}

function unary(apply: (value: Value) => Value): Helper {
  return { minArgs: 1, maxArgs: 1, usage: "value", apply: ([value = null]) => apply(value) };
}

function equality(wanted: boolean): Helper {
  return {
    minArgs: 2,
    maxArgs: 2,
    usage: "a b",
    apply([left = null, right = null], refuse) {
      if (spelledBoolean(left) === right || spelledBoolean(right) === left) {
        refuse(
          "compares a boolean with text that only spells it, so the two would differ",
          "Write true or false, with no quotes, where the value is set, or compare it with text.",
        );
      }
      return areEqual(left, right) === wanted;
    },
  };
}

function comparison(accepts: (order: number) => boolean): Helper {
  const integer = (value: Value, refuse: Refuse): string =>
    integerText(value) ??
    refuse(
      `compares integers, but was given ${isNumeric(value) ? "a float" : describeKind(value)}`,
      "Give it whole numbers, with no quotes and no decimal point.",
    );
  return {
    minArgs: 2,
    maxArgs: 2,
    usage: "a b",
    apply: ([left = null, right = null], refuse) =>
      accepts(compareIntegers(integer(left, refuse), integer(right, refuse))),
  };
}

function textual(count: 1 | 2, apply: (text: string, part: string) => Value): Helper {
  const text = (value: Value, refuse: Refuse): string =>
    typeof value === "string"
      ? value
      : refuse(
          `takes text, but was given ${describeKind(value)}`,
          Array.isArray(value)
            ? "To look for an item of a list, use (member list item)."
            : "Put the value in quotes where it is written.",
        );
  return {
    minArgs: count,
    maxArgs: count,
    usage: count === 1 ? "text" : "text part",
    apply: ([whole = null, part = ""], refuse) => apply(text(whole, refuse), text(part, refuse)),
  };
}

function sizeOf(value: Value): number {
  // Jet measures text in bytes.
  if (typeof value === "string") return Buffer.byteLength(value);
  return Array.isArray(value) ? value.length : isMapping(value) ? value.size : 0;
}

/** Jet's helpers, those of its Handlebars engine, and `default`. Any other name is a function of the scope. */
export const HELPERS: ReadonlyMap<string, Helper> = new Map(
  Object.entries<Helper>({
    eq: equality(true),
    ne: equality(false),
    gt: comparison((order) => order > 0),
    gte: comparison((order) => order >= 0),
    lt: comparison((order) => order < 0),
    lte: comparison((order) => order <= 0),
    not: { minArgs: 1, maxArgs: 1, usage: "value" },
    len: unary(sizeOf),
    to_lower_case: textual(1, (text) => text.toLowerCase()),
    to_upper_case: textual(1, (text) => text.toUpperCase()),
    trim: textual(1, (text) => trimEnd(trimStart(text))),
    trim_start: textual(1, trimStart),
    trim_end: textual(1, trimEnd),
    contains: textual(2, (text, part) => text.includes(part)),
    starts_with: textual(2, (text, part) => text.startsWith(part)),
    ends_with: textual(2, (text, part) => text.endsWith(part)),
    and: { minArgs: 0, maxArgs: Infinity, usage: "a b …" },
    or: { minArgs: 0, maxArgs: Infinity, usage: "a b …" },
    isdefined: { minArgs: 1, maxArgs: 1, usage: "name" },
    default: { minArgs: 2, maxArgs: 2, usage: "name fallback" },
    lookup: { minArgs: 1, maxArgs: Infinity, usage: "map key" },
    log: { minArgs: 0, maxArgs: Infinity, usage: "value …" },
  }),
);

export function isBlockHelper(name: string): name is Branch["helper"] {
  return name === "if" || name === "unless" || name === "each" || name === "with";
}
