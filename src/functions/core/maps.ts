import { asIntrinsic } from "../../documents/intrinsics.js";
import { isMapping, type Mapping, type Value } from "../../documents/value.js";
import type { Asking } from "../../plugin-api/asks.js";
import { FUNCTION_LIMITS } from "../limits.js";
import { pastLimit } from "../result-size.js";
import { type CoreFunctions, repeated, required, requiredRepeated } from "./declare.js";
import { blockArguments, callBlock, type IterableValue } from "./iterables.js";

const MAP_OR_NOTHING = "Variant[Hash, Undef, String[0, 0]]";

function merge(...maps: Value[]): Mapping {
  const merged: Mapping = new Map();
  for (const map of maps.filter(isMapping)) for (const [key, item] of map) merged.set(key, item);
  return merged;
}

function deepMerge(maps: Mapping[]): Mapping {
  const merged: Mapping = new Map();
  // For each key, the maps given for it since its last value that was not a map. They are merged in one pass.
  const nested = new Map<string, Mapping[]>();
  for (const map of maps) {
    for (const [key, item] of map) {
      merged.set(key, item);
      if (!isMapping(item) || asIntrinsic(item)) nested.delete(key);
      else if (nested.has(key)) nested.get(key)?.push(item);
      else nested.set(key, [item]);
    }
  }
  for (const [key, inner] of nested) if (inner.length > 1) merged.set(key, deepMerge(inner));
  return merged;
}

function* mergeFromBlock(calls: Value[][]): Asking<Mapping> {
  let merged: Mapping = new Map();
  let copied = 0;
  for (const args of calls) {
    const addition = yield* callBlock(merged, ...args);
    if (!isMapping(addition) || addition.size === 0) continue;
    // The block may have kept the map that it was given, so each step needs a copy.
    copied += merged.size;
    if (copied > FUNCTION_LIMITS.items)
      throw pastLimit("the maps given to the block would pass", FUNCTION_LIMITS.items, "items");
    merged = merge(merged, addition);
  }
  return merged;
}

export const MAP_FUNCTIONS: CoreFunctions = {
  keys: {
    description: "Lists the keys of a map, in order: keys({a: 1, b: 2}) gives [a, b].",
    reads: "outline",
    dispatch: [{ params: [required("map", "Hash")], returns: "Array", run: (map: Mapping) => [...map.keys()] }],
  },

  values: {
    description: "Lists the values of a map, in order: values({a: 1, b: 2}) gives [1, 2].",
    reads: "outline",
    dispatch: [{ params: [required("map", "Hash")], returns: "Array", run: (map: Mapping) => [...map.values()] }],
  },

  merge: {
    description:
      "Merges maps, a later value replacing an earlier one, and skips null and empty text. With a block, it merges the maps that the block gives for the result so far and each item of one argument, or each index or key and value: merge({a: 1}, {a: 2, b: 3}) gives {a: 2, b: 3}.",
    reads: "outline",
    dispatch: [
      { params: [repeated("maps", MAP_OR_NOTHING)], returns: "Hash", run: merge },
      {
        params: [required("items", "Iterable")],
        block: "required",
        blockArity: [2, 3],
        returns: "Hash",
        *run(iterable: IterableValue) {
          return yield* mergeFromBlock(blockArguments(iterable, (this.blockArity as number) - 1));
        },
      },
    ],
  },

  deep_merge: {
    description:
      "Merges two or more maps, and the maps that they have under the same key, and skips null and empty text. Any other later value, a list or an intrinsic too, replaces the earlier one: deep_merge({a: {x: 1}}, {a: {y: 2}}) gives {a: {x: 1, y: 2}}.",
    reads: "outline",
    dispatch: [
      {
        params: [required("map", MAP_OR_NOTHING), requiredRepeated("more", MAP_OR_NOTHING)],
        returns: "Hash",
        run: (...maps: Value[]) => deepMerge(maps.filter(isMapping)),
      },
    ],
  },
};
