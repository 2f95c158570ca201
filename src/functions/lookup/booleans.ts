import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { placeOf, spelledText } from "../../documents/spans.js";
import type { Container, Key } from "../../documents/value.js";
import { scalarsAt } from "./scalars.js";

/** The words at or under an entry that YAML took for booleans, such as the country `NO`. `path` leads to a part of it. */
export function* doubtsAboutBooleans(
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
