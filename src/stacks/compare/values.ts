import { diffArrays } from "diff";
import { asIntrinsic } from "../../documents/intrinsics.js";
import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { MASK } from "../../documents/secret-mask.js";
import {
  child,
  Deferred,
  formatPath,
  fromJson,
  isContainer,
  isMapping,
  mapping,
  type Path,
  type Scalar,
  Sensitive,
  sameValue,
  scalarText,
  type Value,
} from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { Change, Pair } from "./model.js";

// Aligning costs the length of a list times the number of edits. Past this, items are compared by position.
const MAX_EDITS = 1000;
const NAMING_KEYS = ["Sid", "Key", "Name", "PolicyName", "Id"];
const SHOWN_WHOLE = ["Ref", "Fn::GetAtt"];

/**
 * The same text for equal values, whatever the order of their keys. It reveals secrets, so it is only for comparing.
 */
export function fingerprint(value: Value | undefined): string {
  if (value === undefined) return "";
  if (value instanceof Sensitive) return fingerprint(value.unwrap());
  if (value instanceof Deferred) return `Deferred${fingerprint([value.name, ...value.args])}`;
  if (Array.isArray(value)) return `[${value.map(fingerprint)}]`;
  if (!isMapping(value)) return writeCompactJson(value);
  return `{${Array.from(value, ([key, item]) => `${JSON.stringify(key)}:${fingerprint(item)}`).sort()}}`;
}

function masked(value: Value): Value {
  if (value instanceof Sensitive) return MASK;
  return isContainer(value) ? rewriteEntries(value, masked) : value;
}

export function show(value: Value): string {
  const safe = masked(value);
  return isContainer(safe) ? writeCompactJson(safe) : scalarText(safe as Scalar);
}

export const keysOf = <Key>(...maps: readonly (ReadonlyMap<Key, unknown> | undefined)[]): Key[] => [
  ...new Set(maps.flatMap((map) => [...(map?.keys() ?? [])])),
];

/** The smallest parts in which two values differ. An item that is removed has its old index, and any other its new. */
export function changesBetween(before: Value | undefined, after: Value | undefined, path: Path = []): Change[] {
  if (sameValue(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after))
    return align(before, after).flatMap(([from, to]) =>
      changesBetween(from?.value, to?.value, [...path, (to ?? (from as ListItem)).at]),
    );
  const [oldForm, newForm] = [before, after].map((value) => asIntrinsic(value)?.[0]);
  if (isMapping(before) && isMapping(after) && oldForm === newForm && !SHOWN_WHOLE.includes(oldForm ?? ""))
    return keysOf(after, before).flatMap((key) => changesBetween(before.get(key), after.get(key), [...path, key]));
  if (fingerprint(before) === fingerprint(after)) return [];
  const texts = [before, after].map((value) => (value === undefined ? undefined : show(value)));
  // Only quotes tell the text "3" from the number.
  const isAmbiguous = texts[0] === texts[1] && texts[0] !== MASK;
  const [from, to] = isAmbiguous ? [before, after].map((value) => writeCompactJson(masked(value ?? null))) : texts;
  return [{ path: formatPath(path), before: from, after: to }];
}

/** Like `changesBetween`, for a resource. Each property is a change of its own, even where a side has none. */
export function resourceChanges(bodies: Pair<Value | undefined>): Change[] {
  const withProperties = (resource: Value = new Map()): Value => {
    if (!isMapping(resource)) return mapping({ Properties: new Map(), Loop: resource });
    return (resource.get("Properties") ?? null) === null ? withEntry(resource, "Properties", new Map()) : resource;
  };
  const changes = changesBetween(withProperties(bodies[0]), withProperties(bodies[1]));
  return bodies.includes(undefined) ? changes.filter(({ path }) => path !== "Type") : changes;
}

/** A change set gives a map or a list as JSON text, and some properties take a policy in that form. */
export function parseIfJson(text: string | undefined): Value | undefined {
  try {
    return text !== undefined && /^[[{]/.test(text) ? fromJson(JSON.parse(text)) : text;
  } catch {
    return text;
  }
}

interface ListItem {
  readonly at: number;
  readonly value: Value;
  readonly fingerprint: string;
}

type Aligned = [before: ListItem | undefined, after: ListItem | undefined];
type ItemComparator = (left: ListItem, right: ListItem) => boolean;

const areEqual: ItemComparator = (left, right) => left.fingerprint === right.fingerprint;

const areAlike: ItemComparator = ({ value: left }, { value: right }) => {
  if (!isMapping(left) || !isMapping(right)) return false;
  const name = NAMING_KEYS.find((key) => left.has(key) && right.has(key));
  const keys = name === undefined ? keysOf(left, right) : [name];
  return keys.filter((key) => sameValue(child(left, key), child(right, key))).length * 2 > keys.length;
};

function align(before: readonly Value[], after: readonly Value[]): Aligned[] {
  const itemsOf = (list: readonly Value[]): ListItem[] =>
    list.map((value, at) => ({ at, value, fingerprint: fingerprint(value) }));
  return alignBy(itemsOf(before), itemsOf(after), [areEqual, areAlike]);
}

/** The items that one comparator leaves unmatched between two matches are aligned by the next, looser one. */
function alignBy(before: ListItem[], after: ListItem[], [comparator, ...looser]: readonly ItemComparator[]): Aligned[] {
  const byPosition = (from: ListItem[], to: ListItem[]): Aligned[] =>
    Array.from({ length: Math.max(from.length, to.length) }, (_, at) => [from[at], to[at]]);
  if (comparator === undefined || before.length === 0 || after.length === 0)
    return before.length === after.length
      ? byPosition(before, after)
      : [...byPosition(before, []), ...byPosition([], after)];
  const runs = diffArrays(before, after, { comparator, maxEditLength: MAX_EDITS });
  if (runs === undefined) return byPosition(before, after);
  const parts: Aligned[][] = [];
  let [from, to, fromGap, toGap] = [0, 0, 0, 0];
  for (const { added, removed, count } of [...runs, { added: false, removed: false, count: 0 }]) {
    if (!added && !removed) {
      parts.push(alignBy(before.slice(fromGap, from), after.slice(toGap, to), looser));
      parts.push(byPosition(before.slice(from, from + count), after.slice(to, to + count)));
      [fromGap, toGap] = [from + count, to + count];
    }
    if (!added) from += count;
    if (!removed) to += count;
  }
  return parts.flat();
}
