import { rewriteEntries } from "../../documents/rewrite.js";
import { Deferred, isContainer, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";

/** `value` with each outermost Deferred in it replaced. */
export function replaceDeferreds(value: Value, replace: (deferred: Deferred<Value>) => Value): Value {
  if (!valueStats(value).deferred) return value;
  if (value instanceof Deferred) return replace(value);
  if (value instanceof Sensitive) return new Sensitive(replaceDeferreds(value.unwrap(), replace));
  return isContainer(value) ? rewriteEntries(value, (item) => replaceDeferreds(item, replace)) : value;
}

/** Runs `work` on each outermost Deferred, one after another, and collects the results. */
export async function mapDeferreds<T>(
  value: Value,
  work: (deferred: Deferred<Value>) => Promise<T>,
): Promise<Map<Deferred<Value>, T>> {
  const found = new Set<Deferred<Value>>();
  replaceDeferreds(value, (deferred) => found.add(deferred) && deferred);
  const results = new Map<Deferred<Value>, T>();
  for (const deferred of found) results.set(deferred, await work(deferred));
  return results;
}
