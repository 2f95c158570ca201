import { survey } from "../../documents/survey.js";
import { Deferred, isMapping, numberOf, Sensitive, type Value } from "../../documents/value.js";
import type { Mismatch } from "../check.js";
import { DATA_KINDS, KINDS, kindOf } from "../kinds.js";
import { type Matching, mismatchesOf, type PuppetType } from "./matching.js";
import { type Builder, type TypeTerm, takes } from "./parameters.js";
import type { Term } from "./syntax.js";

const GUARD_HINT = "A plugin gets a Sensitive or Deferred value only where its type says so.";

function holdsNoSecret(value: Value, how: Matching): boolean {
  const { sensitive, deferred } = survey(value);
  return !sensitive && (!deferred || how.isEarly === true);
}

export function isAdmittedByAny(value: Value, how: Matching): true | Mismatch[] {
  if (!how.guardsSecrets || holdsNoSecret(value, how)) return true;
  const message = `may not be or hold a ${survey(value).sensitive ? "Sensitive" : "Deferred"} value`;
  return [{ severity: "error", kind: "type", path: [], message, hint: GUARD_HINT }];
}

const anything: Builder = (term) => {
  takes(term, [], `${term.name} alone`);
  return { kinds: KINDS, test: isAdmittedByAny };
};

/** The one parameter of Optional and its like, where a word stands for itself. */
function innerType(term: TypeTerm, build: (inner: Term) => PuppetType): PuppetType | undefined {
  takes(term, [1], `${term.name}[Type]`);
  const [inner] = term.args;
  return inner && build(inner.form === "string" ? { ...inner, form: "type", name: "Enum", args: [inner] } : inner);
}

/** Where just one type is of the value's kind, its complaints are the useful ones. */
function fitsOne(value: Value, types: readonly PuppetType[], how: Matching): boolean | Mismatch[] {
  const alike: Mismatch[][] = [];
  for (const type of types) {
    const found = mismatchesOf(value, type, how);
    if (found.length === 0) return true;
    if (type.kinds.includes(kindOf(value))) alike.push(found);
  }
  return alike.length === 1 && (alike[0] as Mismatch[]);
}

/** What `each` would hand to its block. The two ends of a count stand for all of it. */
function itemsOf(value: Value): Value[] | undefined {
  if (typeof value === "string") return [...value];
  if (Array.isArray(value)) return value;
  if (isMapping(value)) return [...value];
  if (kindOf(value) !== "Integer" || numberOf(value as number) < 0) return undefined;
  // Two zeros would double the work at each Iterable inside another.
  return numberOf(value as number) > 1 ? [0, numberOf(value as number) - 1] : [0];
}

export const WRAPPER_TYPES: Record<string, Builder> = {
  Any: anything,
  RichData: anything,

  Data(term) {
    takes(term, [], "Data alone");
    return { kinds: DATA_KINDS, test: holdsNoSecret };
  },

  Optional(term, build) {
    const inner = innerType(term, build);
    return {
      kinds: ["Undef", ...(inner?.kinds ?? [])],
      test: (value, how) => value === null || fitsOne(value, inner ? [inner] : [], how),
    };
  },

  NotUndef(term, build) {
    const inner = innerType(term, build);
    return {
      kinds: (inner?.kinds ?? KINDS).filter((kind) => kind !== "Undef"),
      test: (value, how) => value !== null && (inner ? mismatchesOf(value, inner, how) : isAdmittedByAny(value, how)),
    };
  },

  Variant({ args }, build) {
    const types = args.map(build);
    return {
      kinds: [...new Set(types.flatMap(({ kinds }) => kinds))],
      test: (value, how) => fitsOne(value, types, how),
    };
  },

  Iterable(term, build) {
    takes(term, [1], "Iterable[Type]");
    const [item] = term.args.map(build);
    return {
      kinds: ["Integer", "String", "Array", "Hash"],
      test(value, how) {
        const items = itemsOf(value);
        if (items === undefined || item === undefined) return items !== undefined && isAdmittedByAny(value, how);
        // Only a list says nothing of its items when it has none.
        if (items.length === 0 && isMapping(value)) return item.kinds.includes("Array");
        if (items.length === 0 && typeof value === "string") return item.kinds.includes("String");
        return items.every((each) => mismatchesOf(each, item, how).length === 0);
      },
    };
  },

  Sensitive(term, build) {
    takes(term, [1], "Sensitive[Type]");
    const [inner] = term.args.map(build);
    return {
      kinds: ["Sensitive"],
      // Its content's own mismatches would name its keys.
      test: (value) => value instanceof Sensitive && (!inner || mismatchesOf(value.unwrap(), inner, {}).length === 0),
    };
  },

  Deferred(term) {
    takes(term, [], "Deferred alone");
    return { kinds: ["Deferred"], test: (value) => value instanceof Deferred };
  },
};
