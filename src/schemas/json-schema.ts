export type TypeName = "string" | "number" | "integer" | "boolean" | "null" | "array" | "object";

/** The part of JSON Schema (draft 7 to 2020-12) that is checked. Other keywords are annotations. */
export type Schema = boolean | SchemaObject;

export interface SchemaObject {
  $ref?: string;
  $defs?: Record<string, Schema>;
  definitions?: Record<string, Schema>;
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
  items?: Schema;
  prefixItems?: readonly Schema[];
  contains?: Schema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema;
  propertyNames?: Schema;
  required?: readonly string[];
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Record<string, Schema>;
  minProperties?: number;
  maxProperties?: number;
  allOf?: readonly Schema[];
  anyOf?: readonly Schema[];
  oneOf?: readonly Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
}

/** The schema that a `$ref` of the form `#/…` points to. */
export function resolvePointer(root: Schema, pointer: string): Schema | undefined {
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
