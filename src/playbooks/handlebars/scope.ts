import type { Place } from "../../diagnostics/diagnostic.js";
import type { Sensitive, Value } from "../../documents/value.js";
import type { TextProvenance } from "./fragments.js";
import type { LazyMap } from "./lazy-map.js";

/**
 * The variables and functions that a template or a condition can see. Its errors pass through the renderer unchanged.
 */
export interface TemplateScope {
  /** A top-level variable. It may be, or hold, Sensitive values, and never holds a Deferred. */
  get(name: string): Promise<Value | LazyMap | undefined>;
  has(name: string): boolean;
  /** Whether a built-in variable has a name that is the user's own elsewhere. A test of that name means the user's. */
  isOptional?(name: string): boolean;
  /** The names of all top-level variables, for `@root` or `this` as a whole. */
  names(): Iterable<string>;
  /** False if a host had a part in the variable's value, so that its text must never become an expression. */
  isAuthored(name: string): boolean;
  provenanceOf(name: string): TextProvenance;
  /** Calls a core or plugin function. It throws for an unknown name, and never gives a Deferred. */
  call(name: string, args: readonly Value[], place: () => Place): Promise<Value>;
  /** Called with each secret whose content is printed. */
  onReveal(secret: Sensitive<Value>): void;
}
