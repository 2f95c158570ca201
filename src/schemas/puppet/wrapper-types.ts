import { Deferred, isMapping, numberOf, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import type { Mismatch } from "../check.js";
import { DATA_KINDS, KINDS, kindOf } from "../kinds.js";
import { type MatchOptions, mismatchesOf, type PuppetType } from "./matching.js";
import { checkArity, type TypeBuilder, type TypeTerm } from "./parameters.js";
import type { Term } from "./syntax.js";

const GUARD_HINT = "A plugin gets a Sensitive or Deferred value only where its type says so.";

function holdsNoSecret(value: Value, options: MatchOptions): boolean {
  const { sensitive, deferred } = valueStats(value);
  return !sensitive && (!deferred || options.isEarly === true);
}

export function isAdmittedByAny(value: Value, options: MatchOptions): true | Mismatch[] {
  if (!options.guardsSecrets || holdsNoSecret(value, options)) return true;
  const message = `may not be or hold a ${valueStats(value).sensitive ? "Sensitive" : "Deferred"} value`;
  return [{ severity: "error", kind: "type", path: [], message, hint: GUARD_HINT }];
}

const anything: TypeBuilder = (term) => {
  checkArity(term, [], `${term.name} alone`);
  return { kinds: KINDS, test: isAdmittedByAny };
};

/** The parameter of Optional or NotUndef. A string there means an Enum of that one string. */
function innerType(term: TypeTerm, build: (inner: Term) => PuppetType): PuppetType | undefined {
  checkArity(term, [1], `${term.name}[Type]`);
  const [inner] = term.args;
  return inner && build(inner.form === "string" ? { ...inner, form: "type", name: "Enum", args: [inner] } : inner);
}

/** Whether `value` fits any of `types`. If not, and just one type is of the value's kind, that type's mismatches. */
function fitsOne(value: Value, types: readonly PuppetType[], options: MatchOptions): boolean | Mismatch[] {
  const alike: Mismatch[][] = [];
  for (const type of types) {
    const found = mismatchesOf(value, type, options);
    if (found.length === 0) return true;
    if (type.kinds.includes(kindOf(value))) alike.push(found);
  }
  return alike.length === 1 && (alike[0] as Mismatch[]);
}

/** The items that `each` would pass to its block. For an Integer, only the first and the last. */
function itemsOf(value: Value): Value[] | undefined {
  if (typeof value === "string") return [...value];
  if (Array.isArray(value)) return value;
  if (isMapping(value)) return [...value];
  if (kindOf(value) !== "Integer" || numberOf(value as number) < 0) return undefined;
  // Two zeros would double the work at each Iterable inside another.
  return numberOf(value as number) > 1 ? [0, numberOf(value as number) - 1] : [0];
}

export const WRAPPER_TYPES: Record<string, TypeBuilder> = {
  Any: anything,
  RichData: anything,

  Data(term) {
    checkArity(term, [], "Data alone");
    return { kinds: DATA_KINDS, test: holdsNoSecret };
  },

  Optional(term, build) {
    const inner = innerType(term, build);
    return {
      kinds: ["Undef", ...(inner?.kinds ?? [])],
      test: (value, options) => value === null || fitsOne(value, inner ? [inner] : [], options),
    };
  },

  NotUndef(term, build) {
    const inner = innerType(term, build);
    return {
      kinds: (inner?.kinds ?? KINDS).filter((kind) => kind !== "Undef"),
      test: (value, options) =>
        value !== null && (inner ? mismatchesOf(value, inner, options) : isAdmittedByAny(value, options)),
    };
  },

  Variant({ args }, build) {
    const types = args.map(build);
    return {
      kinds: [...new Set(types.flatMap(({ kinds }) => kinds))],
      test: (value, options) => fitsOne(value, types, options),
    };
  },

  Iterable(term, build) {
    checkArity(term, [1], "Iterable[Type]");
    const [item] = term.args.map(build);
    return {
      kinds: ["Integer", "String", "Array", "Hash"],
      test(value, options) {
        const items = itemsOf(value);
        if (items === undefined || item === undefined) return items !== undefined && isAdmittedByAny(value, options);
        // An empty map still has pairs as its item type, and an empty string has strings. An empty list fits any item
        // type.
        if (items.length === 0 && isMapping(value)) return item.kinds.includes("Array");
        if (items.length === 0 && typeof value === "string") return item.kinds.includes("String");
        return items.every((each) => mismatchesOf(each, item, options).length === 0);
      },
    };
  },

  Sensitive(term, build) {
    checkArity(term, [1], "Sensitive[Type]");
    const [inner] = term.args.map(build);
    return {
      kinds: ["Sensitive"],
      // The content's own mismatches are not reported, because their paths would reveal the secret's keys.
      test: (value) => value instanceof Sensitive && (!inner || mismatchesOf(value.unwrap(), inner, {}).length === 0),
    };
  },

  Deferred(term) {
    checkArity(term, [], "Deferred alone");
    return { kinds: ["Deferred"], test: (value) => value instanceof Deferred };
  },
};
