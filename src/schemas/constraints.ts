import { counted } from "../diagnostics/counted.js";
import { isMapping, isNumeric, toJson, type Value } from "../documents/value.js";
import { compilePattern, type SchemaObject, type TypeName } from "./json-schema.js";

const TYPE_WORDS: Record<TypeName, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  null: "null",
  array: "a list",
  object: "a map",
};

export function describeTypes(types: readonly TypeName[]): string {
  return [...new Set(types)].map((type) => TYPE_WORDS[type]).join(" or ");
}

export function hasType(value: Value, type: TypeName): boolean {
  switch (type) {
    case "integer":
      return isNumeric(value) && Number.isInteger(toJson(value));
    case "number":
      return isNumeric(value);
    case "array":
      return Array.isArray(value);
    case "object":
      return isMapping(value);
    case "null":
      return value === null;
    default:
      return typeof value === type;
  }
}

/** Equal text for values that JSON Schema counts as equal. */
export function fingerprint(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  if (!isMapping(value)) return JSON.stringify(toJson(value));
  const entries = Array.from(value, ([key, item]) => `${JSON.stringify(key)}:${fingerprint(item)}`);
  return `{${entries.sort().join()}}`;
}

/** The bounds of `schema` that `value` itself breaks, each as the end of a sentence. */
export function* brokenConstraints(value: Value, schema: SchemaObject): Generator<string> {
  if (isNumeric(value)) {
    yield* brokenNumberConstraints(toJson(value) as number, schema);
  } else if (typeof value === "string") {
    if (schema.minLength !== undefined || schema.maxLength !== undefined) {
      yield* brokenSize([...value].length, schema.minLength, schema.maxLength, "character");
    }
    if (schema.pattern !== undefined && !compilePattern(schema.pattern).test(value)) {
      yield `must match the pattern ${schema.pattern}`;
    }
  } else if (Array.isArray(value)) {
    yield* brokenSize(value.length, schema.minItems, schema.maxItems, "item");
    if (schema.uniqueItems && new Set(value.map(fingerprint)).size < value.length) yield "must not repeat an item";
  } else if (isMapping(value)) {
    yield* brokenSize(value.size, schema.minProperties, schema.maxProperties, "key");
  }
}

function* brokenNumberConstraints(number: number, schema: SchemaObject): Generator<string> {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (minimum !== undefined && number < minimum) yield `must be at least ${minimum}`;
  if (maximum !== undefined && number > maximum) yield `must be at most ${maximum}`;
  if (exclusiveMinimum !== undefined && number <= exclusiveMinimum) yield `must be more than ${exclusiveMinimum}`;
  if (exclusiveMaximum !== undefined && number >= exclusiveMaximum) yield `must be less than ${exclusiveMaximum}`;
  // Rounded, because 0.3 / 0.1 is not quite 3 in binary.
  if (multipleOf !== undefined && !Number.isInteger(Number((number / multipleOf).toPrecision(15)))) {
    yield `must be a multiple of ${multipleOf}`;
  }
}

function* brokenSize(size: number, least = 0, most = Number.POSITIVE_INFINITY, unit: string): Generator<string> {
  if (size < least) yield `must have at least ${counted(least, unit)}`;
  if (size > most) yield `must have at most ${counted(most, unit)}`;
}
