import { failure } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import type { Container, Key } from "../../documents/value.js";
import { scalarsAt } from "./scalars.js";

// How eyaml and SOPS write an encrypted value. eyaml may leave out the scheme, and its base64 starts with MI.
export const isCiphertext = (text: string): boolean => /\bENC\[([A-Z]\w*,|MI[A-Za-z0-9+/]{10})/.test(text);

/**
 * Refuses an encrypted value, since its ciphertext would be used as the password. `path` selects a part of the entry.
 */
export function refuseCiphertext(data: Container, root: Key, path: readonly Key[]): void {
  for (const { holder, key, value } of scalarsAt(data, root, path)) {
    if (typeof value !== "string" || !isCiphertext(value)) continue;
    throw failure("hiera", "This value is encrypted, and its level's backend does not decrypt.", {
      ...placeOf(holder, [key], "value"),
      hint: "For eyaml, give the level lookup_key: eyaml_lookup_key. Otherwise decrypt the file first. To pass the text on as it is, write ENC%{}[ for its ENC[.",
    });
  }
}
