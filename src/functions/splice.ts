import { failure, type Place } from "../diagnostics/diagnostic.js";
import { asIntrinsic } from "../documents/intrinsics.js";
import { recordSpans, type Span, spanOf } from "../documents/spans.js";
import { describeKind, isMapping, type Key, type Mapping, type Value } from "../documents/value.js";

/** Merges the result of a `Fn::Call` key into the map around it. The result is a map, or a list of maps or of pairs. */
export function splice(map: Mapping, place: () => Place, callSpan = spanOf(map, "Fn::Call")): Mapping {
  const spliced: Mapping = new Map();
  const spans = new Map<Key, Span>();

  function add(key: string, value: Value, span: Span | undefined): void {
    if (spliced.has(key)) {
      const hint = "Give each a key of its own. In a block, a key can have a variable in it, as in Subnet${index}.";
      throw failure("duplicate-key", `Duplicate key ${key}: it appears twice once the call has run.`, {
        ...place(),
        hint,
      });
    }
    spliced.set(key, value);
    if (span !== undefined) spans.set(key, span);
  }

  function addAll(given: Value): void {
    if (isMapping(given) && asIntrinsic(given)?.[0].startsWith("Fn::ForEach::") !== false) {
      for (const [key, value] of given) add(key, value, spanOf(given, key) ?? callSpan);
    } else if (Array.isArray(given)) {
      if (given.length === 2 && typeof given[0] === "string") add(given[0], given[1] as Value, callSpan);
      else given.forEach(addAll);
    } else if (given !== null) {
      const message = `This call must give a map's entries, not ${asIntrinsic(given) ? "an intrinsic" : describeKind(given)}.`;
      throw failure("bad-expression", message, {
        ...place(),
        hint: "Give a map, or a list of maps or of [key, value] pairs.",
      });
    }
  }

  for (const [key, value] of map) {
    if (key === "Fn::Call") addAll(value);
    else add(key, value, spanOf(map, key));
  }
  recordSpans(spliced, spans);
  return spliced;
}
