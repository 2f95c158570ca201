import type { SignatureShape } from "./dispatch.js";
import type { SchemaObject } from "./json-schema.js";

/** As in `join(list: Array, separator?: String): String`. */
export function formatSignature(name: string, { params = [], block, blockArity, returns }: SignatureShape): string {
  const parts = params.map(({ name: parameter, type, kind }, at) => {
    const label = parameter ?? `arg${at + 1}`;
    const isRepeated = kind === "repeated" || kind === "required_repeated";
    const mayBeAbsent = kind === "optional" || kind === "repeated";
    return `${isRepeated ? "..." : ""}${label}${mayBeAbsent ? "?" : ""}: ${typeName(type ?? "Any")}`;
  });
  const arity = blockArity === undefined ? "" : ` of ${[blockArity].flat().join(" or ")}`;
  if (block !== undefined) parts.push(`block${block === "optional" ? "?" : ""}${arity}`);
  return `${name}(${parts.join(", ")})${returns === undefined ? "" : `: ${typeName(returns)}`}`;
}

export function typeName(type: unknown): string {
  if (typeof type === "string") return type.replace(/\s*\n\s*/g, " ");
  const schema = { ...(type as SchemaObject) };
  const branches = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(schema.enum)) return schema.enum.map(String).join(" | ");
  if ("const" in schema) return JSON.stringify(schema.const);
  if (schema.type === undefined) return Array.isArray(branches) ? branches.map(typeName).join(" | ") : "any";
  const item = schema.items ? ` of ${typeName(schema.items)}` : "";
  return [schema.type]
    .flat()
    .map((name) => (name === "array" ? `list${item}` : name === "object" ? "map" : name))
    .join(" | ");
}
