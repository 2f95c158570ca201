import { counted } from "../../diagnostics/counted.js";
import { suggest } from "../../diagnostics/suggest.js";
import { mergesIntoMap } from "../../documents/intrinsics.js";
import { isContainer, isMapping, type Value } from "../../documents/value.js";
import type { Mismatch } from "../check.js";
import { entryMismatches, type MatchOptions, mismatchesOf, NONE, nameOf, type PuppetType } from "./matching.js";
import {
  checkArity,
  isBound,
  type NumberRange,
  readRange,
  readSize,
  type TypeBuilder,
  unexpectedTerm,
  within,
} from "./parameters.js";
import { type Term, TypeSyntaxError } from "./syntax.js";
import { isAdmittedByAny } from "./wrapper-types.js";

function wrongSize(size: number, range: NumberRange): Mismatch[] | undefined {
  if (within(size, range)) return undefined;
  const limit = size < range.least ? range.least : range.most;
  const bound = range.least === range.most ? "" : size < range.least ? "at least " : "at most ";
  const message = `must have ${bound}${counted(limit, "item")}, not ${size}`;
  return [{ severity: "error", kind: "value", path: [], message }];
}

const ANY: PuppetType = { text: "Any", kinds: [], test: isAdmittedByAny };

/** A list or map whose items may be anything is walked only to find the path of a secret in it. */
const needsNoWalk = (container: Value, options: MatchOptions, ...types: PuppetType[]): boolean =>
  types.every(({ text }) => text === "Any") && isAdmittedByAny(container, options) === true;

const itemMismatches = (item: Value, type: PuppetType, options: MatchOptions): Mismatch[] =>
  needsNoWalk(item, options, type) ? NONE : mismatchesOf(item, type, options);

export const COLLECTION_TYPES: Record<string, TypeBuilder> = {
  Collection(term) {
    checkArity(term, [1, 2], "Collection[fewest, most]");
    const size = readSize(term.args);
    return {
      kinds: ["Array", "Hash"],
      test: (value, options) =>
        isContainer(value) &&
        (wrongSize(isMapping(value) ? value.size : value.length, size) ?? isAdmittedByAny(value, options)),
    };
  },

  Array(term, build) {
    checkArity(term, [1, 2, 3], "Array[Type, fewest, most]");
    const [first, ...bounds] = term.args;
    const isUntyped = first === undefined || (isBound(first) && bounds.length === 1);
    const item = isUntyped ? ANY : build(first);
    const size = readSize(isUntyped ? term.args : bounds);
    return {
      kinds: ["Array"],
      test: (value, options) =>
        Array.isArray(value) &&
        (wrongSize(value.length, size) ??
          (needsNoWalk(value, options, item) ||
            entryMismatches(value.entries(), options, (each) => itemMismatches(each, item, options)))),
    };
  },

  Hash(term, build) {
    checkArity(term, [2, 3, 4], "Hash[KeyType, ValueType, fewest, most]");
    const isUntyped = term.args.length === 2 && isBound(term.args[0]);
    const [keys = ANY, items = ANY] = isUntyped ? [] : term.args.slice(0, 2).map(build);
    const size = readSize(term.args.slice(isUntyped ? 0 : 2));
    const check = (item: Value, key: string, options: MatchOptions): Mismatch[] =>
      mismatchesOf(key, keys, options).length > 0
        ? [
            {
              severity: "error",
              kind: "unknown-key",
              path: [],
              message: `is a key that is not ${nameOf(keys, options)}`,
            },
          ]
        : itemMismatches(item, items, options);
    return {
      kinds: ["Hash"],
      test: (value, options) =>
        isMapping(value) &&
        (wrongSize(value.size, size) ??
          (needsNoWalk(value, options, keys, items) ||
            entryMismatches(value, options, (item, key) => check(item, key, options)))),
    };
  },

  Tuple({ args }, build) {
    const bounds = args.slice(args.length - (isBound(args.at(-2)) ? 2 : isBound(args.at(-1)) ? 1 : 0));
    const types = args.slice(0, args.length - bounds.length).map(build);
    if (bounds[0] !== undefined && types.length === 0) throw unexpectedTerm(bounds[0], "a type");
    const size =
      bounds.length > 0 || args.length === 0 ? readRange(bounds) : { least: types.length, most: types.length };
    return {
      kinds: ["Array"],
      test: (value, options) =>
        Array.isArray(value) &&
        (wrongSize(value.length, size) ??
          entryMismatches(value.entries(), options, (item, at) =>
            itemMismatches(item, types[at] ?? types.at(-1) ?? ANY, options),
          )),
    };
  },

  Struct(term, build) {
    checkArity(term, [1], "Struct[{name => Type}]");
    const [hash] = term.args;
    if (hash !== undefined && hash.form !== "hash") throw unexpectedTerm(hash, "{name => Type}");
    const members = new Map<string, StructMember>();
    for (const [key, type] of hash?.entries ?? []) {
      const [name, member] = readMember(key, build(type));
      if (members.has(name)) throw new TypeSyntaxError(`the key ${name} appears twice`, key.offset);
      members.set(name, member);
    }
    const check = (item: Value, key: string, options: MatchOptions): Mismatch[] => {
      const member = members.get(key);
      if (member !== undefined) return mismatchesOf(item, member.type, options);
      if (options.intrinsics && mergesIntoMap(key)) return NONE;
      const hint = suggest(key, members.keys());
      return [{ severity: "error", kind: "unknown-key", path: [], message: "is not a known key", hint }];
    };
    return {
      kinds: ["Hash"],
      test(value, options) {
        if (!isMapping(value)) return false;
        const found = entryMismatches(value, options, (item, key) => check(item, key, options));
        for (const [key, { isRequired, type }] of members) {
          if (!isRequired || value.has(key)) continue;
          const hint = `Add ${key}, of the type ${nameOf(type, options)}.`;
          found.push({ severity: "error", kind: "missing-key", path: [key], message: "is required", hint });
        }
        return found;
      },
    };
  },
};

interface StructMember {
  readonly type: PuppetType;
  readonly isRequired: boolean;
}

/** A plain key may be absent if its value may be undef. `Optional[key]` and `NotUndef[key]` overrule that. */
function readMember(key: Term, type: PuppetType): [string, StructMember] {
  const wrapper = key.form === "type" && key.args.length === 1 ? key.name : undefined;
  const name = key.form === "type" && (wrapper === "Optional" || wrapper === "NotUndef") ? key.args[0] : key;
  if (name?.form !== "string" || name.value === "") {
    throw new TypeSyntaxError(
      `${key.text} cannot be a key`,
      key.offset,
      "Put a key that starts with a capital in quotes.",
    );
  }
  return [name.value, { type, isRequired: wrapper ? wrapper === "NotUndef" : !type.kinds.includes("Undef") }];
}
