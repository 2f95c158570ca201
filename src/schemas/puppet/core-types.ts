import { nearest } from "../../diagnostics/suggest.js";
import { COLLECTION_TYPES } from "./collection-types.js";
import type { PuppetType } from "./matching.js";
import type { TypeBuilder, TypeTerm } from "./parameters.js";
import { SCALAR_TYPES } from "./scalar-types.js";
import type { Term } from "./syntax.js";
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

const coreName = (name: string): string | undefined => NAMES.get(name.replace(/^::/, "").toLowerCase());

export const isCoreType = (name: string): boolean => coreName(name) !== undefined;

/** Undefined if the term's name is not one of Puppet's own. `build` makes the types among its parameters. */
export function buildCoreType(term: TypeTerm, build: (inner: Term) => PuppetType): PuppetType | undefined {
  const name = coreName(term.name);
  return name === undefined
    ? undefined
    : { text: term.text, ...(BUILDERS[name] as TypeBuilder)({ ...term, name }, build) };
}

/** The core type that an unknown name probably means. */
export function coreTypeHint(name: string): string | undefined {
  const lowerCase = name.toLowerCase();
  return Object.hasOwn(OTHER_LANGUAGES, lowerCase) ? OTHER_LANGUAGES[lowerCase] : nearest(name, NAMES.values());
}
