import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { placeOf, spelledText } from "../../documents/spans.js";
import type { Container, Key } from "../../documents/value.js";
import { scalarsAt } from "./scalars.js";

/**
 * Warns of words in an entry that YAML read as booleans, such as the country `NO`. `path` selects a part of the entry.
 */
export function* booleanWarnings(
  data: Container,
  root: Key,
  path: readonly Key[],
  isSecret: boolean,
): Generator<Diagnostic> {
  for (const { holder, key, value } of scalarsAt(data, root, path)) {
    const written = typeof value === "boolean" ? /^(yes|no|on|off)$/i.exec(spelledText(holder, key))?.[0] : undefined;
    if (written === undefined) continue;
    yield {
      severity: "warning",
      code: "hiera",
      message: isSecret
        ? "YAML reads this Sensitive value as a boolean."
        : `YAML reads ${written} as the boolean ${value}.`,
      hint: "Put it in quotes if it is text, or write true or false.",
      ...placeOf(holder, [key], "value"),
    };
  }
}
