import { type Container, child, isContainer, type Key, type Value } from "../../documents/value.js";

/** Each scalar in an entry of a data file, with its container and key. `path` selects a part of the entry. */
export function* scalarsAt(
  holder: Container,
  key: Key,
  path: readonly Key[],
  seen = new Set<Value>(),
): Generator<{ holder: Container; key: Key; value: Value | undefined }> {
  const value = child(holder, key);
  if (!isContainer(value)) return yield { holder, key, value };
  // Aliases can make a small file into a huge tree.
  if (seen.has(value)) return;
  seen.add(value);
  const [first, ...rest] = path;
  for (const inner of first === undefined ? value.keys() : [first]) yield* scalarsAt(value, inner, rest, seen);
}
