import { formatPath, fromJson } from "../documents/value.js";
import { checkValue } from "./check.js";
import type { Schema } from "./json-schema.js";

/**
 * Throws a `TypeError` unless a library function's `options` match `properties`. Its caller may be plain JavaScript.
 */
export function checkOptions(options: object, properties: Record<string, Schema>): void {
  const plain = JSON.stringify(options, (_key, value) => (value instanceof Map ? [...value] : value));
  const [mismatch] = checkValue(fromJson(JSON.parse(plain)), {
    type: "object",
    additionalProperties: false,
    properties,
  }).mismatches;
  if (mismatch === undefined) return;
  throw new TypeError(
    `${formatPath(["options", ...mismatch.path])} ${mismatch.message}. ${mismatch.hint ?? ""}`.trim(),
  );
}
