import { rewriteEntries, withEntry } from "../documents/rewrite.js";
import { child, childMapping, isMapping, type Mapping, type Value } from "../documents/value.js";

export const KNOWN_AT_APPLY = "known at apply";

const CONSTRAINTS = ["AllowedPattern", "AllowedValues", "MinLength", "MaxLength", "MinValue", "MaxValue"];

/** What a plan sends for a deferred parameter that the stack has no value for. */
export function placeholderFor(declaration: Value): string {
  return String(child(declaration, "Type")).includes("Number") ? "0" : "known-at-apply";
}

/** The template without the constraints that these parameters' placeholders would break. It is only used for plans. */
export function admittingPlaceholders(template: Mapping, names: readonly string[]): Mapping {
  const declared = childMapping(template, "Parameters");
  const relaxed = rewriteEntries(declared, (declaration, name) => {
    if (!names.includes(name as string) || !isMapping(declaration)) return declaration;
    const type = String(declaration.get("Type"));
    // CloudFormation checks a value of an AWS-specific type against the account, so the type is made plain.
    const plain = type.includes("AWS::")
      ? withEntry(declaration, "Type", type.includes("List") ? "CommaDelimitedList" : "String")
      : declaration;
    return CONSTRAINTS.reduce((kept, key) => (kept.has(key) ? withEntry(kept, key, undefined) : kept), plain);
  });
  return relaxed === declared ? template : withEntry(template, "Parameters", relaxed);
}
