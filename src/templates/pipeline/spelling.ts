import { rewriteEntries } from "../../documents/rewrite.js";
import { inheritSpans } from "../../documents/spans.js";
import { isContainer, isMapping, type Mapping, Numeral, sameValue, type Value } from "../../documents/value.js";

/** JSON would make 5.1 of `5.10`, so a step gets such a number as text. CloudFormation reads both alike. */
export function asJson(value: Value): Value {
  if (value instanceof Numeral) return value.text;
  return isContainer(value) ? rewriteEntries(value, asJson) : value;
}

/** What a step returned, with the spelling, key order and positions of all that it left as it was. */
export function restored(before: Value | undefined, returned: Value): Value {
  if (before instanceof Numeral) return before.text === returned || sameValue(before, returned) ? before : returned;
  if (Array.isArray(before) && Array.isArray(returned)) {
    const list = returned.map((item, at) => restored(before[at], item));
    return list.length === before.length && list.every((item, at) => item === before[at])
      ? before
      : inheritSpans(list, before);
  }
  if (!isMapping(before) || !isMapping(returned)) return returned;
  const map: Mapping = new Map();
  for (const key of new Set([...before.keys(), ...returned.keys()]))
    if (returned.has(key)) map.set(key, restored(before.get(key), returned.get(key) as Value));
  return map.size === before.size && [...map].every(([key, item]) => item === before.get(key))
    ? before
    : inheritSpans(map, before);
}
