import { describeKind, isNumeric, numberOf, type Value } from "../../documents/value.js";
import type { Asking } from "../../plugin-api/asks.js";
import { CallError } from "../call-error.js";
import type { CallSite, CoreFunction } from "../frame.js";
import { compareNumbers, compareText, compareValues } from "../ruby/order.js";
import { rubyText } from "../ruby/text.js";
import { type CoreFunctions, repeated, required } from "./declare.js";
import { callBlock, charactersOf } from "./iterables.js";

const COMPARING_BLOCK = { block: "optional", blockArity: 2 } as const;

function* compareByBlock(left: Value, right: Value): Asking<number> {
  const order = yield* callBlock(left, right);
  if (isNumeric(order)) return Math.sign(numberOf(order));
  throw new CallError(`the block must give a number, not ${describeKind(order)}`, {
    hint: "Give a negative number if the first parameter comes first, a positive one if the second does, or 0.",
  });
}

function compareOrRefuse(left: Value, right: Value): number {
  const order = compareValues(left, right);
  if (order !== undefined) return order;
  throw new CallError("the list has items that cannot be compared with each other", {
    hint: "Sort only numbers, only text or only lists of them, or pass a block that compares two items.",
  });
}

/** A stable merge sort, since `Array.sort` cannot wait for a block. */
function* sortByBlock(items: Value[]): Asking<Value[]> {
  if (items.length < 2) return items;
  const left = yield* sortByBlock(items.slice(0, items.length >> 1));
  const right = yield* sortByBlock(items.slice(items.length >> 1));
  const merged: Value[] = [];
  let [inLeft, inRight] = [0, 0];
  while (inLeft < left.length && inRight < right.length) {
    const order = yield* compareByBlock(left[inLeft] as Value, right[inRight] as Value);
    merged.push((order <= 0 ? left[inLeft++] : right[inRight++]) as Value);
  }
  return merged.concat(left.slice(inLeft), right.slice(inRight));
}

function* sort(this: CallSite, items: Value[]): Asking<Value[]> {
  return this.blockArity === undefined ? items.toSorted(compareOrRefuse) : yield* sortByBlock(items);
}

const LOOKS_NUMERIC = /^-?\d+([._eE]\d+)?$/;

function compareAsText(left: string, right: string): number {
  if (!LOOKS_NUMERIC.test(left) || !LOOKS_NUMERIC.test(right)) return compareText(left, right);
  return compareNumbers(Number(left.replace("_", "")), Number(right.replace("_", "")));
}

/** `wanted` is 1 for the greatest value and -1 for the least. The first of equals wins. */
function extreme(wanted: 1 | -1): CoreFunction["dispatch"] {
  function* run(this: CallSite, ...args: Value[]): Asking<Value> {
    const values = args.length === 1 && Array.isArray(args[0]) ? args[0] : args;
    if (this.blockArity !== undefined) {
      let best = values[0] ?? null;
      for (const value of values.slice(1)) if ((yield* compareByBlock(value, best)) === wanted) best = value;
      return best;
    }
    if (values.length === 0) throw new CallError("it needs at least one value");
    if (values.every(isNumeric))
      return values.reduce((best, value) => (compareValues(value, best) === wanted ? value : best));
    return values
      .map((value) => ({ value, text: rubyText(value) }))
      .reduce((best, next) => (compareAsText(next.text, best.text) === wanted ? next : best)).value;
  }
  return [{ params: [repeated("values", "Any")], ...COMPARING_BLOCK, run }];
}

export const ORDERING_FUNCTIONS: CoreFunctions = {
  sort: {
    description:
      "Sorts a list, or the characters of text, with numbers by size and text by code point. An optional block compares two items and gives a negative number, 0 or a positive number: sort([b, a, C]) gives [C, a, b].",
    dispatch: [
      { params: [required("list", "Array")], ...COMPARING_BLOCK, returns: "Array", run: sort },
      {
        params: [required("text", "String")],
        ...COMPARING_BLOCK,
        returns: "String",
        *run(text: string) {
          return (yield* sort.call(this, charactersOf(text))).join("");
        },
      },
    ],
  },

  max: {
    description:
      'Gives the greatest of its arguments, or of the items of one list. Values that look like numbers are compared by size and others as text, unless a block compares them as for sort: max(9, "10") gives "10".',
    dispatch: extreme(1),
  },

  min: {
    description:
      'Gives the least of its arguments, or of the items of one list. Values that look like numbers are compared by size and others as text, unless a block compares them as for sort: min(9, "10") gives 9.',
    dispatch: extreme(-1),
  },
};
