// Sensitive and Deferred values cross into and out of the guest as plain JSON, with their places listed beside it.
// A marker inside the data could be imitated by a data file or by what a host printed.
import { Deferred, Sensitive } from "../../../plugin-api/secrets.js";

type Key = string | number;
type Holder = Record<Key, unknown>;

/** Inner values come before those around them. */
export type Mark = [kind: "Sensitive" | "Deferred", ...path: Key[]];

/** Plain data for `data`. Its marks are added to `marks`. */
export function unmarked(data: unknown, marks: Mark[], path: Key[] = []): unknown {
  if (typeof data !== "object" || data === null) return data;
  if (data instanceof Sensitive || data instanceof Deferred) {
    const plain = unmarked(data instanceof Sensitive ? data.unwrap() : [data.name, ...data.args], marks, path);
    marks.push([data[Symbol.toStringTag], ...path]);
    return plain;
  }
  if (Array.isArray(data)) return data.map((item, at) => unmarked(item, marks, [...path, at]));
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, unmarked(item, marks, [...path, key])]));
}

/** Undoes `unmarked`, in place. Throws if a mark does not fit the data. */
export function marked(data: unknown, marks: readonly Mark[]): unknown {
  const root = { data };
  for (const [kind, ...path] of marks) {
    let [holder, key]: [Holder, Key] = [root, "data"];
    for (const next of path) {
      [holder, key] = [holder[key] as Holder, next];
      if (!Object.hasOwn(holder, key)) throw new TypeError("A mark points at nothing.");
    }
    const plain = holder[key] as [string, ...unknown[]];
    holder[key] = kind === "Sensitive" ? new Sensitive(plain) : new Deferred(plain[0], plain.slice(1));
  }
  return root.data;
}
