import { type Deferred, Sensitive, type Value } from "../../documents/value.js";

/** Thrown in a plan by whatever needs a value that only applying gives. */
export class KnownAtApply extends Error {}

/** Thrown by whatever needs the result of a Deferred that has not been resolved yet. */
export class Unresolved extends Error {
  constructor(readonly deferred: Deferred<Value>) {
    super(deferred.name);
  }
}

/** A placeholder that throws when it is unwrapped, so that only the work which needs the value is interrupted. */
class Pending extends Sensitive<Value> {
  constructor(private readonly interruption: () => Error) {
    super(null);
  }

  override unwrap(): never {
    throw this.interruption();
  }
}

/** A value that only an apply can give. `what` completes the sentence "it uses …". */
export const unknown = (what: string): Value => new Pending(() => new KnownAtApply(`it uses ${what}`));

/** What a task would have saved, had it been run. */
export const UNKNOWN: Value = unknown("the result of a task that was not run");

/** A value that is an error only for the work that needs it. */
export const refused = (refusal: () => Error): Value => new Pending(refusal);

export const awaiting = (deferred: Deferred<Value>): Value => new Pending(() => new Unresolved(deferred));
