import { findIntrinsic } from "../../documents/intrinsics.js";
import { child, type Path, type Value } from "../../documents/value.js";
import { checkValue, type Mismatch } from "../../schemas/check.js";
import type { Schema } from "../../schemas/json-schema.js";
import type { TypeScope } from "../../schemas/puppet/aliases.js";
import { checkConverting } from "../../schemas/puppet/convert.js";
import { parseType } from "../../schemas/puppet/types.js";
import { toPlainNumbers } from "./numbers.js";
import type { PluginDescription } from "./protocol.js";

/** A resource's properties as its parser should receive them, and what is wrong with them. */
export function prepareProperties(
  written: Value,
  { properties: schema = true, literal = [] }: PluginDescription["parsers"][string],
  untypedText: readonly string[],
  types: TypeScope,
): { value: Value; mismatches: Mismatch[] } {
  const untyped = new Set(untypedText);
  const options = { intrinsics: true, isUntypedText: (path: Path) => untyped.has(JSON.stringify(path)) };
  const { value, mismatches } =
    typeof schema === "string"
      ? checkConverting(written, parseType(schema, types), options)
      : checkValue(written, schema as Schema, options);
  for (const name of literal) {
    const inside = findIntrinsic(child(written, name));
    if (inside === undefined) continue;
    mismatches.push({
      severity: "error",
      kind: "value",
      path: [name, ...inside],
      message: "must be a literal value, not an intrinsic: the plugin needs it now, and not at deploy time",
      hint: "Write the value itself, or {{ .Name }} for a parameter supplied to this command.",
    });
  }
  return { value: toPlainNumbers(value, mismatches), mismatches };
}
