import { counted } from "../../diagnostics/counted.js";
import { suggest } from "../../diagnostics/suggest.js";
import { mergesIntoMap } from "../../documents/intrinsics.js";
import { isContainer, isMapping, type Value } from "../../documents/value.js";
import type { Mismatch } from "../check.js";
import { amongEntries, type Matching, mismatchesOf, NONE, type PuppetType } from "./matching.js";
import { type Builder, isBound, misplaced, type Range, readRange, readSize, takes, within } from "./parameters.js";
import { type Term, TypeSyntaxError } from "./syntax.js";
import { isAdmittedByAny } from "./wrapper-types.js";

function wrongSize(size: number, range: Range): Mismatch[] | undefined {
  if (within(size, range)) return undefined;
  const limit = size < range.least ? range.least : range.most;
  const bound = range.least === range.most ? "" : size < range.least ? "at least " : "at most ";
  const message = `must have ${bound}${counted(limit, "item")}, not ${size}`;
  return [{ severity: "error", kind: "value", path: [], message }];
}

const ANY: PuppetType = { text: "Any", kinds: [], test: isAdmittedByAny };

/** A list or map whose items may be anything is not walked, unless to say where a secret is. */
const needsNoWalk = (container: Value, how: Matching, ...types: PuppetType[]): boolean =>
  types.every(({ text }) => text === "Any") && isAdmittedByAny(container, how) === true;

const itemMismatches = (item: Value, type: PuppetType, how: Matching): Mismatch[] =>
  needsNoWalk(item, how, type) ? NONE : mismatchesOf(item, type, how);

export const COLLECTION_TYPES: Record<string, Builder> = {
  Collection(term) {
    takes(term, [1, 2], "Collection[fewest, most]");
    const size = readSize(term.args);
    return {
      kinds: ["Array", "Hash"],
      test: (value, how) =>
        isContainer(value) &&
        (wrongSize(isMapping(value) ? value.size : value.length, size) ?? isAdmittedByAny(value, how)),
    };
  },

  Array(term, build) {
    takes(term, [1, 2, 3], "Array[Type, fewest, most]");
    const [first, ...bounds] = term.args;
    const isUntyped = first === undefined || (isBound(first) && bounds.length === 1);
    const item = isUntyped ? ANY : build(first);
    const size = readSize(isUntyped ? term.args : bounds);
    return {
      kinds: ["Array"],
      test: (value, how) =>
        Array.isArray(value) &&
        (wrongSize(value.length, size) ??
          (needsNoWalk(value, how, item) ||
            amongEntries(value.entries(), how, (each) => itemMismatches(each, item, how)))),
    };
  },

  Hash(term, build) {
    takes(term, [2, 3, 4], "Hash[KeyType, ValueType, fewest, most]");
    const isUntyped = term.args.length === 2 && isBound(term.args[0]);
    const [keys = ANY, items = ANY] = isUntyped ? [] : term.args.slice(0, 2).map(build);
    const size = readSize(term.args.slice(isUntyped ? 0 : 2));
    const check = (item: Value, key: string, how: Matching): Mismatch[] =>
      mismatchesOf(key, keys, how).length > 0
        ? [{ severity: "error", kind: "unknown-key", path: [], message: `is a key that is not ${keys.text}` }]
        : itemMismatches(item, items, how);
    return {
      kinds: ["Hash"],
      test: (value, how) =>
        isMapping(value) &&
        (wrongSize(value.size, size) ??
          (needsNoWalk(value, how, keys, items) || amongEntries(value, how, (item, key) => check(item, key, how)))),
    };
  },

  Tuple({ args }, build) {
    const bounds = args.slice(args.length - (isBound(args.at(-2)) ? 2 : isBound(args.at(-1)) ? 1 : 0));
    const types = args.slice(0, args.length - bounds.length).map(build);
    if (bounds[0] !== undefined && types.length === 0) throw misplaced(bounds[0], "a type");
    const size =
      bounds.length > 0 || args.length === 0 ? readRange(bounds) : { least: types.length, most: types.length };
    return {
      kinds: ["Array"],
      test: (value, how) =>
        Array.isArray(value) &&
        (wrongSize(value.length, size) ??
          amongEntries(value.entries(), how, (item, at) =>
            itemMismatches(item, types[at] ?? types.at(-1) ?? ANY, how),
          )),
    };
  },

  Struct(term, build) {
    takes(term, [1], "Struct[{name => Type}]");
    const [hash] = term.args;
    if (hash !== undefined && hash.form !== "hash") throw misplaced(hash, "{name => Type}");
    const members = new Map<string, Member>();
    for (const [key, type] of hash?.entries ?? []) {
      const [name, member] = readMember(key, build(type));
      if (members.has(name)) throw new TypeSyntaxError(`the key ${name} appears twice`, key.offset);
      members.set(name, member);
    }
    const check = (item: Value, key: string, how: Matching): Mismatch[] => {
      const member = members.get(key);
      if (member !== undefined) return mismatchesOf(item, member.type, how);
      if (how.intrinsics && mergesIntoMap(key)) return NONE;
      const hint = suggest(key, members.keys());
      return [{ severity: "error", kind: "unknown-key", path: [], message: "is not a known key", hint }];
    };
    return {
      kinds: ["Hash"],
      test(value, how) {
        if (!isMapping(value)) return false;
        const found = amongEntries(value, how, (item, key) => check(item, key, how));
        for (const [key, { isRequired, type }] of members) {
          if (!isRequired || value.has(key)) continue;
          const hint = `Add ${key}, of the type ${type.text}.`;
          found.push({ severity: "error", kind: "missing-key", path: [key], message: "is required", hint });
        }
        return found;
      },
    };
  },
};

interface Member {
  readonly type: PuppetType;
  readonly isRequired: boolean;
}

/** A plain key may be absent if its value may be undef. `Optional[key]` and `NotUndef[key]` overrule that. */
function readMember(key: Term, type: PuppetType): [string, Member] {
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
