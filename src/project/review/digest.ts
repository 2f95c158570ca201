import { createHash } from "node:crypto";
import type { Value } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";

export function digest(...parts: (Value | undefined)[]): string {
  return createHash("sha256")
    .update(writeCompactJson(parts.map((part) => part ?? null)))
    .digest("hex");
}
