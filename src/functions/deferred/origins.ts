import type { Deferred, Value } from "../../documents/value.js";
import type { ValueKind } from "../../schemas/kinds.js";
import type { Frame } from "../frame.js";

/** Where a Deferred was made, which decides the grants that it runs with, and the kinds of value that it may give. */
interface DeferredOrigin {
  readonly frame: Frame;
  readonly kinds: readonly ValueKind[];
  /** Throws if the Deferred's result is not of the type that its consumer asked for. */
  readonly check?: (content: Value) => void;
}

const origins = new WeakMap<Deferred<Value>, DeferredOrigin>();

export function recordOrigin(deferred: Deferred<Value>, origin: DeferredOrigin): Deferred<Value> {
  origins.set(deferred, origin);
  return deferred;
}

export const originOf = (deferred: Deferred<Value>): DeferredOrigin => origins.get(deferred) as DeferredOrigin;
