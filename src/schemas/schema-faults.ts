import { nearest } from "../diagnostics/suggest.js";
import { errorMessage } from "../diagnostics/system-error.js";
import { compilePattern, resolvePointer, type Schema } from "./json-schema.js";

const TYPE_NAMES = ["string", "number", "integer", "boolean", "null", "array", "object"];

const KEYWORDS = {
  schema: ["items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"],
  schemaList: ["allOf", "anyOf", "oneOf", "prefixItems"],
  schemaMap: ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"],
  number: [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
  ],
  other: ["type", "enum", "const", "default", "pattern", "required", "dependentRequired", "uniqueItems", "$ref"],
  annotation: ["description", "title", "format", "examples", "example", "deprecated", "$schema", "$id", "$comment"],
  // Ignoring one of these would let through what the author meant to refuse.
  unsupported: [
    "unevaluatedProperties",
    "unevaluatedItems",
    "additionalItems",
    "dependencies",
    "minContains",
    "maxContains",
    "$dynamicRef",
    "$recursiveRef",
  ],
};

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isTextList = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === "string");

/** Why `root` is not a schema that can be enforced. Each reason is a sentence that starts with `name`. */
export function schemaFaults(root: unknown, name: string): string[] {
  const faults: string[] = [];
  const seen = new Set<unknown>();

  function visit(schema: unknown, path: string): void {
    if (typeof schema === "boolean" || seen.has(schema)) return;
    if (!isObject(schema)) return void faults.push(`${path} must be a JSON Schema object.`);
    seen.add(schema);
    for (const [keyword, value] of Object.entries(schema)) {
      const fault = keywordFault(keyword, value, `${path}.${keyword}`);
      if (fault !== undefined) faults.push(`${path}.${keyword} ${fault}`);
    }
  }

  function keywordFault(keyword: string, value: unknown, path: string): string | undefined {
    if (KEYWORDS.schema.includes(keyword)) return void visit(value, path);
    if (KEYWORDS.number.includes(keyword)) return typeof value === "number" ? undefined : "must be a number.";
    if (KEYWORDS.unsupported.includes(keyword)) return "is not supported.";
    if (KEYWORDS.schemaList.includes(keyword)) {
      if (!Array.isArray(value) || value.length === 0) return "must be a list of schemas.";
      for (const [index, item] of value.entries()) visit(item, `${path}[${index}]`);
      return undefined;
    }
    if (KEYWORDS.schemaMap.includes(keyword)) {
      if (!isObject(value)) return "must be a map of schemas.";
      for (const [key, item] of Object.entries(value)) visit(item, `${path}.${key}`);
      return keyword === "patternProperties" ? Object.keys(value).map(patternFault).find(Boolean) : undefined;
    }
    if (keyword === "$ref") {
      const target = typeof value === "string" ? resolvePointer(root as Schema, value) : undefined;
      return target === undefined ? "must point into this schema, as in #/$defs/Name." : void visit(target, path);
    }
    return plainKeywordFault(keyword, value);
  }

  visit(root, name);
  return faults;
}

function plainKeywordFault(keyword: string, value: unknown): string | undefined {
  switch (keyword) {
    case "type":
      return [value].flat().every((name) => TYPE_NAMES.includes(name as string))
        ? undefined
        : `must be one of ${TYPE_NAMES.join(", ")}.`;
    case "enum":
      return Array.isArray(value) ? undefined : "must be a list.";
    case "required":
      return isTextList(value) ? undefined : "must be a list of property names.";
    case "dependentRequired":
      return isObject(value) && Object.values(value).every(isTextList)
        ? undefined
        : "must map names to lists of names.";
    case "uniqueItems":
      return typeof value === "boolean" ? undefined : "must be true or false.";
    case "pattern":
      return typeof value === "string" ? patternFault(value) : "must be text.";
  }
  const known = Object.values(KEYWORDS).flat();
  const meant = known.includes(keyword) ? undefined : nearest(keyword, known, keyword.length > 5 ? 2 : 1);
  return meant === undefined ? undefined : `is not a JSON Schema keyword. Did you mean ${meant}?`;
}

function patternFault(pattern: string): string | undefined {
  try {
    compilePattern(pattern);
    return undefined;
  } catch (error) {
    return `is not valid: ${errorMessage(error)}.`;
  }
}
