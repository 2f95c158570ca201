import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { child, childMapping, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { withinPatternLimit } from "../../schemas/time-limit.js";
import { isSensitiveConversion, LOOKUP_OPTIONS, matchesPattern, patternsIn } from "./options.js";

/** The entries of each level's `lookup_options` that make keys Sensitive. */
export function secretEntries(layers: readonly (Value | undefined)[]): Set<string> {
  const entries = layers
    .filter(isMapping)
    .flatMap((layer) => [...layer.keys()].filter((key) => isSensitiveConversion(child(layer.get(key), "convert_to"))));
  return new Set(entries);
}

/** One entry replaces another, so without this a `merge` for a key would quietly make its secret plain. */
export function isSecretKey(root: string, entries: ReadonlySet<string>): boolean {
  if (entries.has(root)) return true;
  const patterns = patternsIn(entries);
  return patterns.length > 0 && withinPatternLimit(() => patterns.some((pattern) => matchesPattern(pattern, root)));
}

/** Slips that leave options unused, and so a secret unmarked. */
export function* doubtsAboutOptions(files: readonly Mapping[]): Generator<Diagnostic> {
  const warning = { severity: "warning", code: "hiera" } as const;
  for (const data of files) {
    const misspelt = data.has(LOOKUP_OPTIONS) ? undefined : nearest(LOOKUP_OPTIONS, data.keys(), 2);
    if (misspelt !== undefined) {
      const message = `${misspelt} is an ordinary key, and sets no options.`;
      yield { ...warning, message, ...placeOf(data, [misspelt]), hint: `Did you mean ${LOOKUP_OPTIONS}?` };
    }
    for (const entry of childMapping(data, LOOKUP_OPTIONS).keys()) {
      if (entry.startsWith("^") || !/[*$]/.test(entry) || files.some((one) => one.has(entry))) continue;
      const message = `${LOOKUP_OPTIONS}.${entry} applies to no key.`;
      yield { ...warning, message, ...placeOf(data, [LOOKUP_OPTIONS, entry]), hint: "A pattern must start with ^." };
    }
  }
}
