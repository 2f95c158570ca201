import { type Diagnostic, failure } from "../../diagnostics/diagnostic.js";
import { nearest, nearMiss } from "../../diagnostics/suggest.js";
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

/**
 * Whether any level marks the key as Sensitive. A higher level's entry replaces a lower one's, so without this a
 * `merge` for a key would silently make its secret plain.
 */
export function isSecretKey(root: string, entries: ReadonlySet<string>): boolean {
  if (entries.has(root)) return true;
  const patterns = patternsIn(entries);
  return patterns.length > 0 && withinPatternLimit(() => patterns.some((pattern) => matchesPattern(pattern, root)));
}

const WHOLE_KEY = "Options are for a whole key, and not for a part of one.";
const PATTERN_SYNTAX = /[*$|+?\\[\]()]|^\/.*\/$/;

const BAD_PATTERN = "Write the pattern in single quotes, with no slashes around it and no space after it.";

/**
 * A pattern without the mistakes that keep it from matching any key. In double quotes, YAML reads \b as a backspace.
 */
const corrected = (pattern: string): string =>
  pattern
    .replaceAll("\b", "\\b")
    .trimEnd()
    .replace(/^\^\/\^?(.*)\/$/, "^$1");

/** Why an entry applies to no key, whatever the data. */
function faultOf(entry: string): string | undefined {
  if (entry.startsWith("^")) return corrected(entry) === entry ? undefined : BAD_PATTERN;
  if (PATTERN_SYNTAX.test(entry)) return "A pattern must start with ^.";
  return entry.includes(".") ? WHOLE_KEY : undefined;
}

/** Warns of mistakes that leave options unused. */
export function* optionWarnings(files: readonly Mapping[]): Generator<Diagnostic> {
  const warning = { severity: "warning", code: "hiera" } as const;
  const keys = new Set(files.flatMap((data) => [...data.keys()]));
  for (const data of files) {
    const misspelt = misspeltOptions(data);
    if (misspelt !== undefined) {
      const message = `${misspelt} is an ordinary key, and sets no options.`;
      yield { ...warning, message, ...placeOf(data, [misspelt]), hint: `Did you mean ${LOOKUP_OPTIONS}?` };
    }
    for (const entry of childMapping(data, LOOKUP_OPTIONS).keys()) {
      if (keys.has(entry) || (entry.startsWith("^") && faultOf(entry) === undefined)) continue;
      // The key may be in another environment's file, so only a near miss gives a warning.
      const meant = [...keys].find((key) => isMisspelling(entry, key, files));
      const hint = faultOf(entry) ?? (meant && `Did you mean ${meant}?`);
      const message = `${LOOKUP_OPTIONS}.${entry} applies to no key.`;
      if (hint !== undefined) yield { ...warning, message, ...placeOf(data, [LOOKUP_OPTIONS, entry]), hint };
    }
  }
}

const misspeltOptions = (data: Mapping): string | undefined =>
  nearest(
    LOOKUP_OPTIONS,
    [...data.keys()].filter((key) => key !== LOOKUP_OPTIONS),
    2,
  );

function isMisspelling(entry: string, key: string, files: readonly Mapping[]): boolean {
  if (entry === key || entry.replace(/\D/g, "") !== key.replace(/\D/g, "") || !nearMiss(entry, [key])) return false;
  return !files.some((data) => data.has(entry) || childMapping(data, LOOKUP_OPTIONS).has(key));
}

/** An entry that converts to Sensitive, with the file and the top-level key that hold it. */
export interface SecretMark {
  readonly data: Mapping;
  readonly section: string;
  readonly entry: string;
}

export function secretMarks(files: readonly Mapping[]): SecretMark[] {
  return files.flatMap((data) =>
    [LOOKUP_OPTIONS, misspeltOptions(data) ?? []]
      .flat()
      .flatMap((section) => Array.from(secretEntries([data.get(section)]), (entry) => ({ data, section, entry }))),
  );
}

/** Throws if one of `marks` was meant to make the plain key `root` Sensitive, since its value would be printed. */
export function refuseMissedSecret(root: string, marks: readonly SecretMark[], files: readonly Mapping[]): void {
  for (const { data, section, entry } of marks) {
    const isSection = section === LOOKUP_OPTIONS;
    const isNear = isMisspelling(entry, root, files);
    if (!isNear && !isMeantFor(entry, root) && (isSection || !isSecretKey(root, new Set([entry])))) continue;
    const hint = !isSection
      ? `Did you mean ${LOOKUP_OPTIONS}?`
      : isNear
        ? `Correct the name. If ${root} is no secret, give it an entry of its own, such as {merge: first}.`
        : (faultOf(entry) ?? WHOLE_KEY);
    throw failure("hiera", `${section}.${entry} seems meant to make ${root} Sensitive, and does not.`, {
      ...placeOf(data, [section, entry]),
      hint,
    });
  }
}

/** Whether `entry` would match `root` if it were read as a pattern, as a glob, or as a part of that key. */
function isMeantFor(entry: string, root: string): boolean {
  if ((entry.startsWith(`${root}.`) && !PATTERN_SYNTAX.test(entry)) || entry.startsWith(`^${root}\\.`)) return true;
  if (entry.startsWith("^"))
    return corrected(entry) !== entry && withinPatternLimit(() => isValidMatch(corrected(entry), root));
  if (!PATTERN_SYNTAX.test(entry)) return false;
  const pattern = entry.replace(/^\/(.*)\/$/, "$1");
  const asGlob = `^${pattern.replace(/(?<!\.)\*/g, ".*")}$`;
  return withinPatternLimit(() => [pattern, asGlob].some((one) => isValidMatch(one, root)));
}

function isValidMatch(pattern: string, key: string): boolean {
  try {
    return matchesPattern(pattern, key);
  } catch {
    return false;
  }
}
