import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { placeOf, spelledText } from "../../documents/spans.js";
import { type Container, child, isContainer, type Key, type Value } from "../../documents/value.js";

/** The words at or under an entry that YAML took for booleans, such as the country `NO`. `path` leads to a part of it. */
export function* doubtsAboutBooleans(
  holder: Container,
  key: Key,
  path: readonly Key[],
  isSecret: boolean,
  seen = new Set<Value>(),
): Generator<Diagnostic> {
  const value = child(holder, key);
  if (isContainer(value)) {
    // Aliases can make a small file into a huge tree.
    if (seen.has(value)) return;
    seen.add(value);
    const [first, ...rest] = path;
    for (const inner of first === undefined ? value.keys() : [first])
      yield* doubtsAboutBooleans(value, inner, rest, isSecret, seen);
  }
  const written = typeof value === "boolean" ? /^(yes|no|on|off)$/i.exec(spelledText(holder, key))?.[0] : undefined;
  if (written === undefined) return;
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
