import { failure } from "../../diagnostics/diagnostic.js";
import { describeKind, isMapping, type Key, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import { splitDottedKey } from "../ruby/dotted-key.js";

export function splitKey(key: string): [root: string, ...rest: Key[]] {
  const [root, ...rest] = splitDottedKey(key) ?? [];
  if (root !== undefined) return [String(root), ...rest];
  throw failure("bad-key", `${key} is not a valid key.`, {
    hint: 'Join its parts with dots, and quote a part that has one: a."b.c".',
  });
}

/** Undefined where a part is missing. */
export function digInto(value: Value | undefined, parts: readonly Key[], key: string): Value | undefined {
  const [part, ...rest] = parts;
  if (part === undefined || value === undefined) return value;
  if (value === null) return undefined;
  if (value instanceof Sensitive) {
    const inner = digInto(value.unwrap(), parts, key);
    return inner === undefined ? undefined : new Sensitive(inner);
  }
  if (isMapping(value)) return digInto(value.get(String(part)), rest, key);
  if (Array.isArray(value) && typeof part === "number") return digInto(value[part], rest, key);
  throw failure("bad-key", `${key} asks for ${part} inside ${describeKind(value)}.`, {
    hint: "Only a map has keys, and only a list has numbered items.",
  });
}

/** A fact by its dotted name, with or without `facts.` or `::` before it. `variables` come first and `defaults` last. */
export function findFact(name: string, facts: Mapping, variables?: Mapping, defaults?: Mapping): Value | undefined {
  const [written, ...rest] = splitKey(name);
  const root = written.replace(/^::/, "");
  const holder = [variables, facts].find((one) => one?.has(root));
  return digInto(holder ? holder.get(root) : root === "facts" ? facts : defaults?.get(root), rest, name);
}
