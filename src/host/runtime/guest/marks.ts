// Sensitive and Deferred values cross into and out of the guest as plain JSON, with their places listed beside it.
// A marker inside the data could be imitated by a data file or by what a host printed.
import { Deferred, Sensitive } from "../../../plugin-api/secrets.js";

type JsonKey = string | number;
type JsonContainer = Record<JsonKey, unknown>;

/** The path of one Sensitive or Deferred value. In a list of marks, an inner value comes before the value around it. */
export type Mark = [kind: "Sensitive" | "Deferred", ...path: JsonKey[]];

/** `data` with each Sensitive and Deferred replaced by plain data. Their paths are added to `marks`. */
export function extractMarks(data: unknown, marks: Mark[], path: JsonKey[] = []): unknown {
  if (typeof data !== "object" || data === null) return data;
  if (data instanceof Sensitive || data instanceof Deferred) {
    const plain = extractMarks(data instanceof Sensitive ? data.unwrap() : [data.name, ...data.args], marks, path);
    marks.push([data[Symbol.toStringTag], ...path]);
    return plain;
  }
  if (Array.isArray(data)) return data.map((item, at) => extractMarks(item, marks, [...path, at]));
  return Object.fromEntries(
    Object.entries(data).map(([key, item]) => [key, extractMarks(item, marks, [...path, key])]),
  );
}

/** Undoes `extractMarks`, in place. Throws if a mark does not fit the data. */
export function applyMarks(data: unknown, marks: readonly Mark[]): unknown {
  const root = { data };
  for (const [kind, ...path] of marks) {
    let [holder, key]: [JsonContainer, JsonKey] = [root, "data"];
    for (const next of path) {
      [holder, key] = [holder[key] as JsonContainer, next];
      if (!Object.hasOwn(holder, key)) throw new TypeError("A mark points at nothing.");
    }
    const plain = holder[key] as [string, ...unknown[]];
    holder[key] = kind === "Sensitive" ? new Sensitive(plain) : new Deferred(plain[0], plain.slice(1));
  }
  return root.data;
}
