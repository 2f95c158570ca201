import { inheritSpans } from "./spans.js";
import { type Container, child, isMapping, type Key, type Mapping, type Path, type Value } from "./value.js";

/** Applies `rewrite` to each entry. The container is copied, with its positions, only if something changed. */
export function rewriteEntries<T extends Container>(container: T, rewrite: (item: Value, key: Key) => Value): T {
  let copy: Container | undefined;
  container.forEach((item: Value, key: Key) => {
    const rewritten = rewrite(item, key);
    if (rewritten === item) return;
    copy ??= inheritSpans(Array.isArray(container) ? [...container] : new Map(container), container);
    if (Array.isArray(copy)) copy[key as number] = rewritten;
    else copy.set(key as string, rewritten);
  });
  return (copy ?? container) as T;
}

/**
 * Renames keys and keeps their order. If two get the same name, the first is kept and `onClash` is called for the
 * second.
 */
export function rewriteKeys(
  map: Mapping,
  rewrite: (key: string) => string,
  onClash: (key: string, rewritten: string) => void,
): Mapping {
  const renamed = new Map<Key, Key>();
  for (const key of map.keys()) {
    const rewritten = rewrite(key);
    if (rewritten !== key) renamed.set(key, rewritten);
  }
  if (renamed.size === 0) return map;
  const copy: Mapping = new Map();
  for (const [key, item] of map) {
    const rewritten = (renamed.get(key) ?? key) as string;
    if (copy.has(rewritten)) onClash(key, rewritten);
    else copy.set(rewritten, item);
  }
  return inheritSpans(copy, map, renamed);
}

/** A copy with `key` set, or removed if `item` is undefined. */
export function withEntry(map: Mapping, key: string, item: Value | undefined): Mapping {
  const copy = inheritSpans(new Map(map), map);
  if (item === undefined) copy.delete(key);
  else copy.set(key, item);
  return copy;
}

/** A copy with `value` at `path`, all of whose containers must exist. */
export function withValueAt(root: Value, [key, ...rest]: Path, value: Value): Value {
  if (key === undefined) return value;
  const inner = withValueAt(child(root, key) ?? null, rest, value);
  return isMapping(root)
    ? withEntry(root, key as string, inner)
    : inheritSpans((root as Value[]).with(key as number, inner), root as Value[]);
}

/** A copy whose maps are sorted by key, at any depth. */
export function withSortedKeys(value: Value): Value {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isMapping(value)) return value;
  return new Map([...value.keys()].sort().map((key) => [key, withSortedKeys(value.get(key) as Value)]));
}
