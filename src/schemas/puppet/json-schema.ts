import type { Schema, SchemaObject, TypeName } from "../json-schema.js";
import { type Alias, BUILT_IN_TYPES, type TypeScope } from "./aliases.js";
import { isBound, type NumberRange, readRange, readSize, type TypeTerm } from "./parameters.js";
import { parseTerm, type Term } from "./syntax.js";

const SCALARS: TypeName[] = ["string", "number", "boolean"];

const finite = (bound: number): number | undefined => (Number.isFinite(bound) ? bound : undefined);
const bounds = ({ least, most }: NumberRange): SchemaObject => ({ minimum: finite(least), maximum: finite(most) });

/** By lower-cased name. A type that is not here is taken to admit anything. */
const CONVERTERS: Record<
  string,
  (args: readonly Term[], convert: (inner: Term) => Schema, scope: TypeScope) => Schema
> = {
  undef: () => ({ type: "null" }),
  boolean: () => ({ type: "boolean" }),
  integer: (args) => ({ type: "integer", ...bounds(readRange(args)) }),
  float: (args) => ({ type: "number", ...bounds(readRange(args, true)) }),
  numeric: () => ({ type: "number" }),
  string: () => ({ type: "string" }),
  // Ruby's patterns are not JavaScript's.
  pattern: () => ({ type: "string" }),
  scalar: () => ({ type: SCALARS }),
  scalardata: () => ({ type: SCALARS }),
  collection: () => ({ type: ["array", "object"] }),
  tuple: () => ({ type: "array" }),
  variant: (args, convert) => args.length === 0 || { anyOf: args.map(convert) },
  optional: ([inner], convert) => inner === undefined || { anyOf: [convert(inner), { type: "null" }] },
  notundef: ([inner], convert) => inner === undefined || convert(inner),

  enum(args) {
    const words: SchemaObject = { enum: args.flatMap((term) => (term.form === "string" ? term.value : [])) };
    const ignoresCase = args.some((term) => term.form === "boolean" && term.value);
    return args.length === 0 || (ignoresCase ? { anyOf: [words, { type: "string" }] } : words);
  },

  array([item, ...rest], convert) {
    if (item === undefined || isBound(item)) return { type: "array" };
    const { least, most } = readSize(rest);
    return { type: "array", items: convert(item), minItems: least > 0 ? least : undefined, maxItems: finite(most) };
  },

  hash: ([, item], convert) => ({
    type: "object",
    additionalProperties: item === undefined || isBound(item) || convert(item),
  }),

  struct([hash], convert, { typeOf }) {
    const members = (hash?.form === "hash" ? hash.entries : []).map(([key, type]) => {
      const name = key.form === "type" ? key.args[0] : key;
      const isRequired = key.form === "type" ? key.name === "NotUndef" : !typeOf(type).kinds.includes("Undef");
      return { name: name?.form === "string" ? name.value : "", type, isRequired };
    });
    return {
      type: "object",
      additionalProperties: false,
      required: members.filter(({ isRequired }) => isRequired).map(({ name }) => name),
      properties: Object.fromEntries(
        members.map(({ name, type }) => [name, { description: type.text, ...(convert(type) as SchemaObject) }]),
      ),
    };
  },
};

/** Each mention of an alias is written out, up to this many in one schema. */
const MOST_ALIASES = 2000;

/** A JSON Schema that admits all that a valid type expression does, and more where JSON Schema cannot say the same. */
export function asJsonSchema(type: string, types: TypeScope = BUILT_IN_TYPES): Schema {
  let written = 0;
  /** `open` has the terms of the aliases around this one. Inside itself, an alias admits anything. */
  function convert(term: Term, scope: TypeScope, open: readonly Term[]): Schema {
    if (term.form === "string") return { enum: [term.value] };
    const { name, args } = term as TypeTerm;
    const alias = scope.find(name);
    if (alias !== undefined) return convertAlias(alias, open);
    const converter = CONVERTERS[name.replace(/^::/, "").toLowerCase()];
    return converter?.(args, (inner) => convert(inner, scope, open), scope) ?? true;
  }
  function convertAlias({ term, scope }: Alias, open: readonly Term[]): Schema {
    if (term === undefined) return { type: "string" };
    return open.includes(term) || ++written > MOST_ALIASES || convert(term, scope, [...open, term]);
  }
  return convert(parseTerm(type), types, []);
}
