import { failure } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import type { Container, Key } from "../../documents/value.js";
import { scalarsAt } from "./scalars.js";

// How eyaml and SOPS both write an encrypted value.
const ENCRYPTED = /\bENC\[[A-Z]\w*,/;

/**
 * Refuses an encrypted value, since its ciphertext would be used as the password. `path` selects a part of the entry.
 */
export function refuseCiphertext(data: Container, root: Key, path: readonly Key[]): void {
  for (const { holder, key, value } of scalarsAt(data, root, path)) {
    if (typeof value !== "string" || !ENCRYPTED.test(value)) continue;
    throw failure("hiera", "This value is encrypted, and its level's backend does not decrypt.", {
      ...placeOf(holder, [key], "value"),
      hint: "Decrypt the file first, or use a backend that can. To pass the text on as it is, write ENC%{}[ for its ENC[.",
    });
  }
}
