export type TypeName = "string" | "number" | "integer" | "boolean" | "null" | "array" | "object";

/** The part of JSON Schema (draft 7 to 2020-12) that is checked. Other keywords are annotations. */
export type JsonSchema = boolean | SchemaObject;

export interface SchemaObject {
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  definitions?: Record<string, JsonSchema>;
  description?: string;
  default?: unknown;
  type?: TypeName | readonly TypeName[];
  enum?: readonly unknown[];
  const?: unknown;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  items?: JsonSchema;
  prefixItems?: readonly JsonSchema[];
  contains?: JsonSchema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  properties?: Record<string, JsonSchema>;
  patternProperties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema;
  propertyNames?: JsonSchema;
  required?: readonly string[];
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Record<string, JsonSchema>;
  minProperties?: number;
  maxProperties?: number;
  allOf?: readonly JsonSchema[];
  anyOf?: readonly JsonSchema[];
  oneOf?: readonly JsonSchema[];
  not?: JsonSchema;
  if?: JsonSchema;
  then?: JsonSchema;
  else?: JsonSchema;
}

/** The schema that a `$ref` of the form `#/…` points to. */
export function resolvePointer(root: JsonSchema, pointer: string): JsonSchema | undefined {
  if (pointer !== "#" && !pointer.startsWith("#/")) return undefined;
  let target: unknown = root;
  for (const token of pointer.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof target !== "object" || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as Record<string, unknown>)[key];
  }
  return typeof target === "boolean" || (typeof target === "object" && target !== null) ? target : undefined;
}

/** Throws a `SyntaxError` for a pattern that is not a regular expression. */
export function compilePattern(pattern: string): RegExp {
  // Unicode mode refuses escapes such as \- and \_, which AWS's own patterns are full of.
  return new RegExp(pattern.replace(/\\(.)/gs, unescapePunctuation), "u");
}

function unescapePunctuation(escaped: string, char: string): string {
  return /[-_:@=,!#%&'"<>;~` ]/.test(char) ? `\\x${char.charCodeAt(0).toString(16)}` : escaped;
}
