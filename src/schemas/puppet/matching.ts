import { asIntrinsic } from "../../documents/intrinsics.js";
import type { Key, Value } from "../../documents/value.js";
import type { Mismatch } from "../check.js";
import { describeValue, isDeferredPlaceholder, type ValueKind } from "../kinds.js";

export interface MatchOptions {
  /** Whether an intrinsic satisfies any type. The branches of `Fn::If` are still checked. */
  readonly intrinsics?: boolean;
  /** Whether a Sensitive or Deferred value fits only a type that names it, and not `Any`. */
  readonly guardsSecrets?: boolean;
  /** Whether each Deferred is a placeholder for a value that is not known yet. */
  readonly isEarly?: boolean;
  /** A container's other entries are not checked once it has this many mismatches. */
  readonly mostMismatches?: number;
  /** Set inside an alias. */
  readonly aliases?: AliasProgress;
}

interface AliasProgress {
  /** The value that the innermost alias was given, and the aliases that have been tried for it. */
  readonly value: Value;
  readonly tried: Set<PuppetType>;
  /** The answers so far, for each list and map. */
  readonly results: WeakMap<object, Map<PuppetType, boolean | Mismatch[]>>;
}

export interface PuppetType {
  /** The type expression as it was written. */
  readonly text: string;
  /** The kinds of value that can fit. Empty if nothing fits. */
  readonly kinds: readonly ValueKind[];
  /** For an alias, what it stands for. */
  readonly definition?: string | undefined;
  /** Called through `mismatchesOf`. False means that the value is simply not of this type. */
  test(value: Value, options: MatchOptions): boolean | Mismatch[];
}

export const NONE: Mismatch[] = [];

export const MOST_MISMATCHES = 20;

const LONGEST_SHOWN = 100;

export function mismatchesOf(value: Value, type: PuppetType, options: MatchOptions): Mismatch[] {
  const [intrinsic, branches] = (options.intrinsics && asIntrinsic(value)) || [];
  if (intrinsic === "Fn::If" && Array.isArray(branches) && branches.length === 3) {
    const outcomes = [...branches.entries()].slice(1);
    return under(
      [intrinsic],
      entryMismatches(outcomes, options, (branch) => mismatchesOf(branch, type, options)),
    );
  }
  if (intrinsic !== undefined) return NONE;
  const result = isDeferredPlaceholder(value)
    ? type.kinds.some((kind) => kind === "Sensitive" || value.args.includes(kind))
    : type.test(value, options);
  if (result !== false) return result === true ? NONE : result;
  const given = describeValue(value);
  const isRightKind = type.kinds.includes(given as ValueKind);
  const message = `must be ${nameOf(type, options)}, ${isRightKind ? `and this ${given} is not` : `not ${given}`}`;
  const { definition } = type;
  const hint = definition !== undefined && definition.length <= LONGEST_SHOWN && `${type.text} is ${definition}.`;
  return [{ severity: "error", kind: isRightKind ? "value" : "type", path: [], message, ...(hint && { hint }) }];
}

/** The type's text for a message. A long part of an alias is cut short, as the alias is there to hide it. */
export function nameOf({ text }: PuppetType, { aliases }: MatchOptions): string {
  return aliases === undefined || text.length <= LONGEST_SHOWN ? text : `${text.replace(/\[.*/s, "")}[…]`;
}

function under(path: readonly Key[], mismatches: Mismatch[]): Mismatch[] {
  return mismatches.length === 0 ? NONE : mismatches.map((found) => ({ ...found, path: [...path, ...found.path] }));
}

/** The first mismatches among a container's entries. */
export function entryMismatches<K extends Key>(
  entries: Iterable<[K, Value]>,
  { mostMismatches = MOST_MISMATCHES }: MatchOptions,
  check: (item: Value, key: K) => Mismatch[],
): Mismatch[] {
  const found: Mismatch[] = [];
  for (const [key, item] of entries) {
    for (const mismatch of under([key], check(item, key))) found.push(mismatch);
    if (found.length >= mostMismatches) break;
  }
  return found;
}
