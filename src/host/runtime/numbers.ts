import { asIntrinsic } from "../../documents/intrinsics.js";
import { losesDigits } from "../../documents/numbers.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { isContainer, Numeral, type Path, Sensitive, type Value } from "../../documents/value.js";
import type { Mismatch } from "../../schemas/check.js";

const HINT = "Put it in quotes if it is text, such as an ID or a version.";

/** Replaces each `Numeral`, since a plugin has only JavaScript's numbers. Lost digits are reported in `mismatches`. */
export function toPlainNumbers(value: Value, mismatches: Mismatch[], path: Path = [], inArgument = false): Value {
  if (value instanceof Numeral) {
    // No schema reaches an intrinsic's arguments. CloudFormation takes text there, and 5.10 must not become 5.1.
    if (inArgument) return value.text;
    const number = Number(value.json);
    if (losesDigits(value)) {
      mismatches.push({ severity: "error", kind: "value", path, message: "would lose digits as a number", hint: HINT });
    } else if (value.text === value.json) {
      const message = `reaches the plugin as the number ${number}`;
      mismatches.push({ severity: "warning", kind: "value", path, message, hint: HINT });
    }
    return number;
  }
  if (value instanceof Sensitive) {
    const inside: Mismatch[] = [];
    const converted = new Sensitive(toPlainNumbers(value.unwrap(), inside));
    for (const found of inside) if (found.severity === "error") mismatches.push({ ...found, path });
    return converted;
  }
  if (!isContainer(value)) return value;
  const name = asIntrinsic(value)?.[0];
  const inner = inArgument || (name !== undefined && name !== "Fn::If");
  return rewriteEntries(value, (item, key) => toPlainNumbers(item, mismatches, [...path, key], inner));
}
