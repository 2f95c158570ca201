import type { Schema, SchemaObject } from "../../schemas/json-schema.js";

/** JSON Schema draft 7, with the keywords that yaml-language-server adds. */
export interface EditorSchema {
  [keyword: string]: unknown;
}

export const reference = (name: string): EditorSchema => ({ $ref: `#/definitions/${name}` });

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export const anyOfWords = (words: readonly string[]): string => `(${words.map(escapeRegExp).join("|")})`;

export const mapValues = <From, To>(
  map: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> => Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));

/** Applies `schemas` to the other keys of a map whose `key` is text that matches `pattern`. */
export function whenKeyMatches(key: string, pattern: string, schemas: EditorSchema): EditorSchema {
  // Not `const`: while it completes, the server takes a constant to match any start of itself.
  const test = { type: "object", required: [key], properties: { [key]: { type: "string", pattern } } };
  // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
  return { if: test, then: schemas };
}

/** Offers each word with its description, and refuses nothing. */
export function completions(words: Iterable<readonly [word: string, description?: string | undefined]>): EditorSchema {
  return { anyOf: [...Array.from(words, ([word, description]) => ({ const: word, description })), {}] };
}

/**
 * `schema` with descriptions for hovering, by paths such as `Plugins.*.Name`. They are kept out of the schemas that
 * check files, where a description is the hint of an error.
 */
export function withDescriptions(schema: Schema, texts: Readonly<Record<string, string>>, path = ""): SchemaObject {
  const { properties, additionalProperties, description, ...rest } = schema as SchemaObject;
  const inner = (part: Schema, key: string): Schema => withDescriptions(part, texts, path ? `${path}.${key}` : key);
  return {
    ...rest,
    description: texts[path] ?? description,
    properties: properties && mapValues(properties, inner),
    additionalProperties:
      typeof additionalProperties === "object" ? inner(additionalProperties, "*") : additionalProperties,
  };
}
