import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { child, childMapping, isMapping, type Mapping } from "../../documents/value.js";
import { findViolation, textOf } from "./constraints.js";
import type { RuleFinding } from "./findings.js";
import type { StackInputs } from "./stack-inputs.js";

const RULES: Record<string, string> = { Type: "F0015", AllowedValues: "F2012" };

/**
 * Removes `Default` and `AllowedValues`, which the validator would take for a parameter's value and quote in messages.
 */
export function withoutDefaults(template: Mapping, secrets: ReadonlySet<string>): Mapping {
  const declared = childMapping(template, "Parameters");
  const bare = rewriteEntries(declared, (declaration, name) => {
    if (!isMapping(declaration)) return declaration;
    // A value of the wrong shape is left for the validator to report.
    const isSecret = secrets.has(String(name));
    const keys = [
      ...(isSecret || textOf(declaration.get("Default")) !== undefined ? ["Default"] : []),
      ...(isSecret || Array.isArray(declaration.get("AllowedValues")) ? ["AllowedValues"] : []),
    ];
    return keys.reduce((kept, key) => withEntry(kept, key, undefined), declaration);
  });
  return bare === declared ? template : withEntry(template, "Parameters", bare);
}

/** The defaults that break their own constraints, under the codes of the validator's rules for that. */
export function checkDefaults({ prepared, parameters, secrets }: StackInputs): RuleFinding[] {
  return [...childMapping(prepared.template, "Parameters")].flatMap(([name, declaration]): RuleFinding[] => {
    const value = textOf(child(declaration, "Default"));
    if (value === undefined || parameters.has(name)) return [];
    const { key, message, hint } = findViolation(declaration, value, secrets.has(name)) ?? {};
    if (key === undefined) return [];
    const rule = RULES[key] ?? "F2015";
    return [
      { rule, path: ["Parameters", name, "Default"], message: `No value is given, and its Default ${message}`, hint },
    ];
  });
}
