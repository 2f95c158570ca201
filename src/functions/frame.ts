import type { Place } from "../diagnostics/diagnostic.js";
import type { Value } from "../documents/value.js";
import type { LoadedPlugin } from "../host/plugins.js";
import type { Grant } from "../host/runtime/asks.js";
import type { Engine } from "./engine.js";
import type { Journal } from "./journal.js";
import type { Machine } from "./machine.js";

/** A plugin whose code is making calls, and what it may do in this chain of calls. */
export interface Caller {
  readonly plugin: LoadedPlugin;
  readonly grants: readonly Grant[];
  /** Whether a secret was among its arguments. */
  readonly wasGivenSecret: boolean;
}

/** What a call inherits from the code that makes it. */
export interface Frame {
  readonly engine: Engine;
  /** Where the user wrote the call that led here. */
  readonly place: () => Place;
  readonly journal: Journal;
  /** Absent for the user's own expressions. */
  readonly caller?: Caller | undefined;
  /** How many plugin calls are waiting for this one. */
  readonly depth: number;
  /** Whether the calling code has seen a secret, so that anything it passes may be one. */
  readonly isSecret: boolean;
  /** Present only while a Deferred is being resolved. */
  readonly machine?: Machine | undefined;
  /** The keys and backends that are waiting for this call. */
  readonly lookups: readonly string[];
}

export interface Block {
  readonly arity: number;
  /** The body runs with its author's authority, whoever calls it. */
  run(args: readonly Value[], from: Frame): Promise<Value>;
}

export interface Invocation {
  readonly name: string;
  readonly args: readonly Value[];
  /** In a deferred call: the arguments again, with the results of other Deferreds not wrapped as Sensitive. */
  readonly alternatives?: readonly Value[] | undefined;
  readonly block?: Block | undefined;
  /** For a Deferred, which was checked when it was made. */
  readonly wasPermitted?: boolean;
}

/** For work that runs beside other work. Call it in source order, before anything is awaited. */
export function branch(frame: Frame): Frame {
  return { ...frame, journal: frame.journal.branch() };
}

// Enough to keep the workers busy. Deeper calls go one by one, so that runaway recursion meets its limit at once.
export const atOnceIn = ({ depth }: Frame): number => (depth > 1 ? 1 : 32);
