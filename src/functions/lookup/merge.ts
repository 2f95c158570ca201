import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { revealed } from "../../documents/secrets.js";
import {
  child,
  describeKind,
  formatPath,
  isContainer,
  isMapping,
  mapping,
  Sensitive,
  type Value,
} from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { checkValue } from "../../schemas/check.js";
import type { Schema } from "../../schemas/json-schema.js";
import { type DeepOptions, distinct, mergeDeeply, withoutMarkers } from "./deep-merge.js";

export interface MergeStrategy {
  readonly name: "first" | "unique" | "hash" | "deep";
  /** Merges the values of several locations or levels, highest first. There is at least one value. */
  join(values: readonly Value[]): Value;
  /** Applied once, to the final result. */
  finish(value: Value): Value;
}

const FLAG: Schema = { type: ["boolean", "null"] };

const SCHEMA: Schema = {
  type: "object",
  required: ["strategy"],
  additionalProperties: false,
  properties: {
    strategy: { enum: ["first", "unique", "hash", "deep"] },
    knockout_prefix: { type: ["string", "null"], minLength: 1 },
    merge_hash_arrays: FLAG,
    sort_merged_arrays: FLAG,
    merge_debug: FLAG,
  },
};

/** `merge` is a strategy's name, or a map with `strategy` and its options. */
export function readStrategy(merge: Value, place?: Place): MergeStrategy {
  const { sensitive, deferred } = valueStats(merge);
  if (sensitive || deferred) {
    throw failure("bad-merge", "The merge is not valid: it cannot be Sensitive or Deferred.", {
      ...place,
      hint: "Write the strategy's name.",
    });
  }
  const written = isMapping(merge) ? merge : mapping({ strategy: merge });
  const [mismatch] = checkValue(written, SCHEMA, { keepsNumbers: true }).mismatches;
  if (mismatch !== undefined) {
    throw failure("bad-merge", `The merge is not valid: ${formatPath(mismatch.path)} ${mismatch.message}.`, {
      ...place,
      hint: mismatch.hint,
    });
  }
  const name = written.get("strategy") as MergeStrategy["name"];
  if (name !== "deep" && written.size > 1)
    throw failure("bad-merge", `The merge ${name} takes no options.`, { ...place, hint: "Use the strategy deep." });
  const options: DeepOptions = {
    knockout: (child(written, "knockout_prefix") ?? undefined) as string | undefined,
    mergesListsOfMaps: child(written, "merge_hash_arrays") === true,
    sortsLists: child(written, "sort_merged_arrays") === true,
  };
  const joins: Record<MergeStrategy["name"], MergeStrategy["join"]> = {
    first: ([highest = null]) => highest,
    unique: joinUnique,
    hash: joinHashes,
    deep: (values) => values.reduce((higher, lower) => mergeDeeply(higher, lower, options)),
  };
  return {
    name,
    join(values) {
      // A deep merge takes a secret scalar as it is, so that it cannot be mistaken for a knockout.
      const isOpened = (value: Value): value is Sensitive<Value> =>
        value instanceof Sensitive && (name !== "deep" || isContainer(value.unwrap()));
      if (name === "first" || !values.some(isOpened)) return joins[name](values);
      return new Sensitive(revealed(joins[name](values.map((value) => (isOpened(value) ? value.unwrap() : value)))));
    },
    finish: (value) => withoutMarkers(value, options.knockout),
  };
}

function cannotMerge(strategy: string, value: Value, wanted: string): Error {
  return failure("bad-merge", `The ${strategy} merge joins ${wanted}, and one level has ${describeKind(value)}.`, {
    hint: "Correct that level, which kombustion lookup --explain shows, or choose another merge.",
  });
}

function joinUnique(values: readonly Value[]): Value {
  // Puppet lets the highest level have anything.
  const unfit = values.slice(1).find((value) => value === null || isMapping(value));
  if (unfit !== undefined) throw cannotMerge("unique", unfit, "lists and scalars");
  return distinct((values as unknown[]).flat(Number.POSITIVE_INFINITY) as Value[]);
}

function joinHashes(values: readonly Value[]): Value {
  if (values.length === 1) return values[0] as Value;
  const unfit = values.find((value) => !isMapping(value));
  if (unfit !== undefined) throw cannotMerge("hash", unfit, "maps");
  return new Map(values.toReversed().flatMap((value) => [...(value as Map<string, Value>)]));
}
