import type { Asking } from "./asks.js";
import type { JsonSchema, ValueOf } from "./schema.js";
import type { ValueOfExpression } from "./type-expression.js";

/** A JSON Schema, or a Puppet type expression such as `"Array[String[1]]"`. */
export type Type = JsonSchema | string;

export interface Parameter {
  readonly name?: string;
  /** By default, any value that is neither Sensitive nor Deferred. */
  readonly type?: Type;
  /** By default `required`. A repeated parameter takes all remaining arguments, each checked against `type`. */
  readonly kind?: "required" | "optional" | "repeated" | "required_repeated";
  readonly description?: string;
}

/** `this` in a signature's `run`. */
export interface Call {
  /** How many parameters the user's block has. Undefined if there is no block. */
  readonly blockArity: number | undefined;
}

/** One way to call a function. */
// biome-ignore lint/suspicious/noExplicitAny: without signature(), the author's own annotations say what arrives.
export interface Signature<Args extends readonly unknown[] = any[], This = Call> {
  /** If absent, as many required parameters as `run` has. */
  readonly params?: readonly Parameter[];
  /** Whether it takes a block, which `ask.block` calls. */
  readonly block?: "required" | "optional";
  /** How many parameters the block may have. */
  readonly blockArity?: number | readonly number[];
  /** Checked after every call. */
  readonly returns?: Type;
  /** Must be pure. It may be a generator that asks. Throw to report an error at the call's line. */
  run(this: This, ...args: Args): unknown;
}

export interface PluginFunction<This = Call> {
  readonly description?: string;
  /** Tried in order. The first that fits is run. */
  // biome-ignore lint/suspicious/noExplicitAny: each signature has arguments of its own.
  readonly dispatch: readonly Signature<any[], This>[];
}

/** The `options` of a level in `hiera.yaml`, with the `path` or `uri` that is being tried. */
export interface BackendOptions {
  readonly path?: string;
  readonly uri?: string;
  readonly [option: string]: unknown;
}

/** A source of data for `lookup`. It has one of the two methods, and each may be a generator that asks. */
export interface Backend {
  readonly description?: string;
  /** All the keys of one location. Called once for each file that exists. */
  data_hash?(options: BackendOptions): Record<string, unknown> | Asking<Record<string, unknown>>;
  /** The value of one key, or `undefined` to go on to the next location. */
  lookup_key?(key: string, options: BackendOptions): unknown;
}

type Admits<Declared> = Declared extends { type: infer Declares }
  ? Declares extends string
    ? ValueOfExpression<Declares>
    : ValueOf<Declares>
  : unknown;

type ArgumentsOf<Params> = Params extends readonly [infer First, ...infer Rest]
  ? First extends { kind: "repeated" }
    ? Admits<First>[]
    : First extends { kind: "required_repeated" }
      ? [Admits<First>, ...Admits<First>[]]
      : First extends { kind: "optional" }
        ? [Admits<First>?, ...ArgumentsOf<Rest>]
        : [Admits<First>, ...ArgumentsOf<Rest>]
  : [];

/** Returns its argument, with the types of `run`'s arguments inferred from `params`. */
export function signature<const Params extends readonly Parameter[]>(
  definition: Signature<ArgumentsOf<Params>> & { params: Params },
): Signature<ArgumentsOf<Params>> {
  return definition;
}
