import type { Asking } from "./asks.js";
import type { Type } from "./functions.js";
import type { JsonSchema, ValueOf } from "./schema.js";

/** What a module's `query` found. */
export interface Verdict {
  /** `nothing`, or the one method that may follow. Only `passive` is run by `plan`. */
  readonly need: "nothing" | "create" | "modify" | "remove" | "execute" | "passive";
  /** What differs. `modify` needs at least one, and is given them. */
  readonly fields?: readonly string[];
  /** For `plan` to show: text as it is, or two texts to compare. */
  readonly diff?: string | { readonly path?: string; readonly before: string; readonly after: string };
  /** With `nothing`, what the task's `save` stores. */
  readonly result?: unknown;
}

/** What a module's other methods may return. */
export interface Done {
  /** Shown to the user. */
  readonly message?: string;
  /** From `execute`, false means that nothing changed after all, so no handler is notified. */
  readonly changed?: boolean;
  /** What the task's `save` stores. */
  readonly result?: unknown;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a method need not return anything.
type MethodResult = Done | void | Asking<Done | void>;

/** A kind of playbook task. It reaches the host only through asks, which need the `commands` grant. */
// biome-ignore lint/suspicious/noExplicitAny: without hostModule(), the author's own annotations say what arrives.
export interface Module<Action = any> {
  readonly description?: string;
  /** The type of the task's own keys. Rendered text is read as a number or a boolean where it wants one. */
  readonly properties?: Type;
  /** Must only read. `ask.write` is refused here, but what `ask.run` does cannot be checked. */
  query(action: Action): Verdict | Asking<Verdict>;
  create?(action: Action): MethodResult;
  modify?(action: Action, fields: readonly string[]): MethodResult;
  remove?(action: Action): MethodResult;
  execute?(action: Action): MethodResult;
  passive?(action: Action): MethodResult;
}

/** Returns its argument, with the type of each method's `action` inferred from the schema. */
export function hostModule<const Schema extends JsonSchema>(
  definition: Module<ValueOf<Schema>> & { properties: Schema },
): Module<ValueOf<Schema>> {
  return definition;
}
