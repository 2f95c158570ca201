import { failure } from "../../diagnostics/diagnostic.js";
import { asIntrinsic } from "../../documents/intrinsics.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { revealed } from "../../documents/secrets.js";
import { isContainer, isMapping, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { equalityKey } from "../ruby/equality.js";
import { compareValues } from "../ruby/order.js";

export interface DeepOptions {
  /** The knockout prefix. Text that starts with it is a marker, which removes what a lower level has. */
  readonly knockout: string | undefined;
  readonly mergesListsOfMaps: boolean;
  readonly sortsLists: boolean;
}

const isMarker = (value: Value, knockout: string | undefined): value is string =>
  knockout !== undefined && typeof value === "string" && value.startsWith(knockout);

const isSet = (value: Value | undefined): value is Value => value !== undefined && value !== null && value !== false;

export function distinct(items: readonly Value[]): Value[] {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(equalityKey(item)).size);
}

/** Hiera's deep merge. A null in `higher` leaves the lower value, and lists have the lower level's items first. */
export function mergeDeeply(higher: Value, lower: Value, options: DeepOptions): Value {
  if (higher === null) return lower;
  if (!isSet(lower)) return higher;
  if (isMapping(higher) && higher.size > 0 && (asIntrinsic(higher) || asIntrinsic(lower))) return higher;
  if (isMapping(higher)) return isMapping(lower) ? mergeMaps(higher, lower, options) : higher.size > 0 ? higher : lower;
  if (Array.isArray(higher))
    return Array.isArray(lower)
      ? mergeLists(higher, lower, options)
      : higher.filter((item) => !isMarker(item, options.knockout));
  return isMarker(higher, options.knockout) ? "" : higher;
}

function mergeMaps(higher: Mapping, lower: Mapping, options: DeepOptions): Mapping {
  const merged = new Map(lower);
  const { knockout = "" } = options;
  for (const key of higher.keys()) if (isMarker(key, options.knockout)) merged.delete(key.slice(knockout.length));
  for (const [key, value] of higher) {
    const below = merged.get(key);
    // As in Puppet, a value that the lower level lacks is merged with itself, which consumes its markers.
    merged.set(key, mergeDeeply(value, isSet(below) ? below : value, options));
  }
  return merged;
}

function mergeLists(higher: Value[], lower: Value[], options: DeepOptions): Value[] {
  const { knockout } = options;
  const markers = higher.filter((item) => isMarker(item, knockout));
  const removed = new Set<Value>(markers.flatMap((marker) => [marker, marker.slice(knockout?.length)]));
  const added = higher.filter((item) => !isMarker(item, knockout));
  const kept = markers.includes(knockout as string) ? [] : lower.filter((item) => !removed.has(item));
  const merged =
    options.mergesListsOfMaps && added.every(isMapping) && kept.every(isMapping)
      ? [...kept.map((item, at) => mergeDeeply(added[at] ?? new Map(), item, options)), ...added.slice(kept.length)]
      : distinct([...kept, ...added]);
  if (!options.sortsLists) return merged;
  if (!valueStats(merged).sensitive) return merged.toSorted(compareItems);
  // The place of a plain item among secrets would tell something about them.
  return merged
    .map(revealed)
    .sort(compareItems)
    .map((item) => new Sensitive(item));
}

function compareItems(left: Value, right: Value): number {
  const order = compareValues(left, right);
  if (order !== undefined) return order;
  throw failure("bad-merge", "sort_merged_arrays met items that cannot be compared.", {
    hint: "Keep to text, or to numbers, in each list.",
  });
}

/** Removes the markers that no merge used up. */
export function withoutMarkers(value: Value, knockout: string | undefined): Value {
  if (knockout === undefined) return value;
  if (isMarker(value, knockout)) return "";
  // Secret text is never a marker: a private key starts with dashes.
  if (value instanceof Sensitive && isContainer(value.unwrap()))
    return new Sensitive(withoutMarkers(value.unwrap(), knockout));
  const clean = (item: Value): Value => withoutMarkers(item, knockout);
  if (Array.isArray(value)) return value.filter((item) => !isMarker(item, knockout)).map(clean);
  return isMapping(value)
    ? rewriteEntries(new Map([...value].filter(([key]) => !isMarker(key, knockout))), clean)
    : value;
}
