import type { Value } from "../documents/value.js";
import type { Call } from "../plugin-api/functions.js";
import type { Frame } from "./frame.js";

/** `this` in a core function. */
export interface CallSite extends Call {
  readonly frame: Frame;
  /** Runs the block, for a function that waits and so cannot be a generator. */
  runBlock(...args: Value[]): Promise<Value>;
}
