import type { Mapping, Value } from "../../documents/value.js";
import type { Asking } from "../../plugin-api/asks.js";
import { equalityKey } from "../ruby/equality.js";
import { inspect } from "../ruby/text.js";
import { type CoreFunctions, required } from "./declare.js";
import { callBlockOnEach, charactersOf, type IterableValue, itemsOf } from "./iterables.js";

/** A key for each item. Duplicates have equal keys. */
function* identities(items: Value[], usesBlock: boolean): Asking<string[]> {
  return (usesBlock ? yield* callBlockOnEach(items.map((item) => [item])) : items).map(equalityKey);
}

function firstOfEach(items: Value[], keys: string[]): Value[] {
  const seen = new Set<string>();
  return items.filter((_, at) => seen.size < seen.add(keys[at] as string).size);
}

/** Puppet's result has lists as its keys. Keys here are text, so each list is written out. */
function* groupByValue(map: Mapping, usesBlock: boolean): Asking<Mapping> {
  const keys = yield* identities([...map.values()], usesBlock);
  const groups = new Map<string, { names: string[]; values: Value[] }>();
  for (const [at, [name, value]] of [...map].entries()) {
    const group = groups.get(keys[at] as string) ?? { names: [], values: [] };
    groups.set(keys[at] as string, group);
    group.names.push(name);
    group.values.push(value);
  }
  return new Map(
    Array.from(groups.values(), ({ names, values }) => [inspect(names), firstOfEach(values, values.map(equalityKey))]),
  );
}

const IDENTITY_BLOCK = { block: "optional", blockArity: 1 } as const;

export const DUPLICATE_FUNCTIONS: CoreFunctions = {
  unique: {
    description:
      'Drops repeated items from a list, or characters from text, comparing what an optional block gives for each. A map is grouped by value, each group under its keys written out as text, such as ["a", "b"]: unique([a, b, a]) gives [a, b].',
    reads: "outline",
    dispatch: [
      {
        params: [required("text", "String")],
        ...IDENTITY_BLOCK,
        returns: "String",
        *run(text: string) {
          if (this.blockArity === undefined) return [...new Set(text)].join("");
          const characters = charactersOf(text);
          return firstOfEach(characters, yield* identities(characters, true)).join("");
        },
      },
      {
        params: [required("map", "Hash")],
        ...IDENTITY_BLOCK,
        returns: "Hash",
        *run(map: Mapping) {
          return yield* groupByValue(map, this.blockArity !== undefined);
        },
      },
      {
        params: [required("items", "Iterable")],
        ...IDENTITY_BLOCK,
        returns: "Array",
        *run(iterable: IterableValue) {
          const items = itemsOf(iterable);
          return firstOfEach(items, yield* identities(items, this.blockArity !== undefined));
        },
      },
    ],
  },
};
