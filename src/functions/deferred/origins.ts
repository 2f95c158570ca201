import type { Deferred, Value } from "../../documents/value.js";
import type { Kind } from "../../schemas/kinds.js";
import type { Frame } from "../frame.js";

/** Who made a Deferred, and so whose authority it runs with, and what it may give. */
interface Origin {
  readonly frame: Frame;
  readonly kinds: readonly Kind[];
  /** Throws if its result is not what its consumer asked for. */
  readonly check?: (content: Value) => void;
}

const origins = new WeakMap<Deferred<Value>, Origin>();

export function recordOrigin(deferred: Deferred<Value>, origin: Origin): Deferred<Value> {
  origins.set(deferred, origin);
  return deferred;
}

export const originOf = (deferred: Deferred<Value>): Origin => origins.get(deferred) as Origin;
