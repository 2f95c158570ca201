import type { Mask } from "./mask.js";

const NAMES = /^(logicalId|type|file)$/;

/**
 * A copy of `data` with secrets masked in logical IDs, resource types and paths, which a run's mask leaves alone. It is
 * for results that describe an expanded template, where a function or a plugin may have built a name from a secret.
 */
export function maskNames<Data extends object>(data: Data, mask: Mask): Data {
  return JSON.parse(
    JSON.stringify(data, (key, value) => (typeof value === "string" && NAMES.test(key) ? mask.text(value) : value)),
  );
}
