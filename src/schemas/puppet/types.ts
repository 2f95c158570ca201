import { nearest } from "../../diagnostics/suggest.js";
import type { Value } from "../../documents/value.js";
import type { Mismatch } from "../check.js";
import { withinPatternLimit } from "../time-limit.js";
import { COLLECTION_TYPES } from "./collection-types.js";
import { type MatchOptions, mismatchesOf, type PuppetType } from "./matching.js";
import { type TypeBuilder, unexpectedTerm } from "./parameters.js";
import { SCALAR_TYPES } from "./scalar-types.js";
import { parseTerm, type Term, TypeSyntaxError } from "./syntax.js";
import { WRAPPER_TYPES } from "./wrapper-types.js";

// Puppet's types for things that are not data. They parse, but no value fits them.
const WITHOUT_VALUES = [
  "Regexp",
  "Type",
  "Callable",
  "Default",
  "Binary",
  "Timestamp",
  "Timespan",
  "SemVer",
  "SemVerRange",
  "URI",
  "Iterator",
  "Error",
  "Class",
  "Resource",
  "CatalogEntry",
  "Runtime",
  "Object",
  "TypeSet",
];

const BUILDERS: Record<string, TypeBuilder> = {
  ...Object.fromEntries(WITHOUT_VALUES.map((name) => [name, () => ({ kinds: [], test: () => false })])),
  ...SCALAR_TYPES,
  ...COLLECTION_TYPES,
  ...WRAPPER_TYPES,
};

const NAMES = new Map(Object.keys(BUILDERS).map((name) => [name.toLowerCase(), name]));

const OTHER_LANGUAGES: Record<string, string> = {
  number: "Numeric",
  int: "Integer",
  bool: "Boolean",
  list: "Array",
  map: "Hash",
  null: "Undef",
  text: "String",
  str: "String",
};

const MOST_KEPT = 1000;
const parsed = new Map<string, PuppetType>();

/** Throws a `TypeSyntaxError`. */
export function parseType(text: string): PuppetType {
  if (!parsed.has(text)) {
    if (parsed.size === MOST_KEPT) parsed.clear();
    parsed.set(text, typeOf(parseTerm(text)));
  }
  return parsed.get(text) as PuppetType;
}

const built = new WeakMap<Term, PuppetType>();

/** Each term is built once, however many of the terms around it are asked for. */
export function typeOf(term: Term): PuppetType {
  if (!built.has(term)) built.set(term, build(term));
  return built.get(term) as PuppetType;
}

function build(term: Term): PuppetType {
  if (term.form === "string" && term.text === term.value) throw unknownType(term.value, term.offset);
  if (term.form !== "type") throw unexpectedTerm(term, "a type");
  const name = NAMES.get(term.name.replace(/^::/, "").toLowerCase());
  if (name === undefined) throw unknownType(term.name, term.offset);
  return { text: term.text, ...(BUILDERS[name] as TypeBuilder)({ ...term, name }, typeOf) };
}

function unknownType(name: string, offset: number): TypeSyntaxError {
  const lowerCase = name.toLowerCase();
  const meant = Object.hasOwn(OTHER_LANGUAGES, lowerCase) ? OTHER_LANGUAGES[lowerCase] : nearest(name, NAMES.values());
  return new TypeSyntaxError(`${name} is not a type`, offset, meant && `Did you mean ${meant}?`);
}

export function typeMismatches(value: Value, type: PuppetType, options: MatchOptions = {}): Mismatch[] {
  const check = (): Mismatch[] => mismatchesOf(value, type, options);
  return /pattern/i.test(type.text) ? withinPatternLimit(check) : check();
}

/** Continues a sentence about the type's text, as in "The type is not valid …". */
export function describeSyntaxError({ message, offset }: TypeSyntaxError): string {
  return `is not a valid type: at character ${offset + 1}, ${message}`;
}
