import { counted } from "../../diagnostics/counted.js";
import { suggest } from "../../diagnostics/suggest.js";
import { child, isContainer, type Scalar, scalarText, type Value } from "../../documents/value.js";
import { isListTyped, isSsmTyped, itemsOf } from "../../templates/static-text.js";
import { matchesJavaPattern } from "./java-pattern.js";

// All that Java reads as a number.
const NUMBER = /^[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?[df]?|0x[\da-f.p+-]+|NaN|Infinity)$/i;

interface Violation {
  /** The key of the parameter's declaration that refuses the value. */
  readonly key: string;
  /** Continues "The value of Name". */
  readonly message: string;
  readonly hint: string | undefined;
}

/**
 * The first of a parameter's constraints that `value` certainly breaks. The result reveals nothing of a secret value.
 */
export function findViolation(declaration: Value, value: string, isSecret: boolean): Violation | undefined {
  if (isSsmTyped(declaration) || value.includes("{{resolve:")) return undefined;
  const isList = isListTyped(declaration);
  if (isList && value === "") return undefined;
  for (const item of isList ? itemsOf(value) : [value]) {
    const [key, fault] = brokenConstraint(declaration, item, isSecret) ?? [];
    if (key === undefined) continue;
    const quoted = JSON.stringify(item);
    const subject = isList ? (isSecret ? "has an item that " : `has the item ${quoted}, which `) : "";
    const nearest = key === "AllowedValues" && !isSecret ? suggest(item, allowedValues(declaration) ?? []) : undefined;
    return {
      key,
      message: `${isList || isSecret ? subject : `is ${quoted}, which `}${fault}.`,
      hint: textOf(child(declaration, "ConstraintDescription")) ?? nearest,
    };
  }
  return undefined;
}

function brokenConstraint(
  declaration: Value,
  item: string,
  isSecret: boolean,
): [key: string, fault: string] | undefined {
  const limit = (key: string): number => Number(textOf(child(declaration, key)) || Number.NaN);
  const isNumber = /^(Number|List<Number>)$/.test(String(child(declaration, "Type")));
  if (isNumber && !NUMBER.test(item.trim())) return ["Type", "is not a number"];
  const allowed = allowedValues(declaration);
  if (allowed?.every((choice) => choice !== item && !(isNumber && Number(choice) === Number(item)))) {
    // The allowed values of a secret are not listed, since one of them is the real secret.
    const choices = isSecret ? "its AllowedValues" : allowed.map((choice) => JSON.stringify(choice)).join(", ");
    return ["AllowedValues", `is not one of ${choices}`];
  }
  if (isNumber) {
    if (Number(item) < limit("MinValue")) return ["MinValue", `is less than its MinValue of ${limit("MinValue")}`];
    if (Number(item) > limit("MaxValue")) return ["MaxValue", `is more than its MaxValue of ${limit("MaxValue")}`];
    return undefined;
  }
  if (item.length < limit("MinLength"))
    return ["MinLength", `is shorter than its MinLength of ${counted(limit("MinLength"), "character")}`];
  if ([...item].length > limit("MaxLength"))
    return ["MaxLength", `is longer than its MaxLength of ${counted(limit("MaxLength"), "character")}`];
  const pattern = textOf(child(declaration, "AllowedPattern"));
  if (!pattern || matchesJavaPattern(pattern, item) !== false) return undefined;
  return ["AllowedPattern", `does not match its AllowedPattern${isSecret ? "" : ` ${pattern}`}`];
}

function allowedValues(declaration: Value): string[] | undefined {
  const written = child(declaration, "AllowedValues");
  const choices = Array.isArray(written) ? written.map(textOf) : [];
  return choices.length === 0 || choices.includes(undefined) ? undefined : (choices as string[]);
}

export function textOf(value: Value | undefined): string | undefined {
  return value === undefined || value === null || isContainer(value) ? undefined : scalarText(value as Scalar);
}
