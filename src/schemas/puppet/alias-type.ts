import { isContainer, type Value } from "../../documents/value.js";
import type { Mismatch } from "../check.js";
import { KINDS, type ValueKind } from "../kinds.js";
import { type MatchOptions, mismatchesOf, type PuppetType } from "./matching.js";

/** A type that goes by a name. Its definition is given later, as that may mention the name. */
export class AliasType implements PuppetType {
  kinds: readonly ValueKind[] = [];
  #body: PuppetType = { text: "Any", kinds: KINDS, test: () => true };

  constructor(readonly text: string) {}

  get definition(): string {
    return this.#body.text;
  }

  define(body: PuppetType): void {
    this.#body = body;
    this.kinds = [...new Set(body.kinds)];
  }

  test(value: Value, options: MatchOptions): boolean | Mismatch[] {
    const outer = options.aliases;
    const isSameValue = outer !== undefined && Object.is(outer.value, value);
    // Trying an alias again for one value can give nothing new. So Variant[Self, Integer] is Integer, as in Puppet.
    if (isSameValue && outer.tried.has(this)) return false;
    const results = outer?.results ?? new WeakMap();
    // Without this, a Variant of two recursive Structs would take twice as long for each level of the value.
    const isKept = !isSameValue && isContainer(value);
    const known = isKept ? results.get(value)?.get(this) : undefined;
    if (known !== undefined) return known;
    const tried = (isSameValue ? outer.tried : new Set<PuppetType>()).add(this);
    const result = this.#named(mismatchesOf(value, this.#body, { ...options, aliases: { value, tried, results } }));
    if (isKept) results.set(value, (results.get(value) ?? new Map()).set(this, result));
    return result;
  }

  /** A value that is simply of another type is refused in the alias's name. A fault inside it keeps its own path. */
  #named(mismatches: Mismatch[]): boolean | Mismatch[] {
    if (mismatches.length === 0) return true;
    if (mismatches.some(({ path, message }) => path.length === 0 && message.startsWith("must be "))) return false;
    return mismatches.map((found) => ({ ...found, hint: found.hint ?? `This is part of ${this.text}.` }));
  }
}
