import type { Schema, SchemaObject, TypeName } from "../json-schema.js";
import { isBound, type NumberRange, readRange, readSize, type TypeTerm } from "./parameters.js";
import { parseTerm, type Term } from "./syntax.js";
import { typeOf } from "./types.js";

const SCALARS: TypeName[] = ["string", "number", "boolean"];

const finite = (bound: number): number | undefined => (Number.isFinite(bound) ? bound : undefined);
const bounds = ({ least, most }: NumberRange): SchemaObject => ({ minimum: finite(least), maximum: finite(most) });

/** By lower-cased name. A type that is not here is taken to admit anything. */
const CONVERTERS: Record<string, (args: readonly Term[]) => Schema> = {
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
  variant: (args) => args.length === 0 || { anyOf: args.map(convert) },
  optional: ([inner]) => inner === undefined || { anyOf: [convert(inner), { type: "null" }] },
  notundef: ([inner]) => inner === undefined || convert(inner),

  enum(args) {
    const words: SchemaObject = { enum: args.flatMap((term) => (term.form === "string" ? term.value : [])) };
    const ignoresCase = args.some((term) => term.form === "boolean" && term.value);
    return args.length === 0 || (ignoresCase ? { anyOf: [words, { type: "string" }] } : words);
  },

  array([item, ...rest]) {
    if (item === undefined || isBound(item)) return { type: "array" };
    const { least, most } = readSize(rest);
    return { type: "array", items: convert(item), minItems: least > 0 ? least : undefined, maxItems: finite(most) };
  },

  hash: ([, item]) => ({ type: "object", additionalProperties: item === undefined || isBound(item) || convert(item) }),

  struct([hash]) {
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

function convert(term: Term): Schema {
  if (term.form === "string") return { enum: [term.value] };
  const { name, args } = term as TypeTerm;
  return CONVERTERS[name.replace(/^::/, "").toLowerCase()]?.(args) ?? true;
}

/** A JSON Schema that admits all that a valid type expression does, and more where JSON Schema cannot say the same. */
export function asJsonSchema(type: string): Schema {
  return convert(parseTerm(type));
}
