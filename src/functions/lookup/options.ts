import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { errorMessage } from "../../diagnostics/system-error.js";
import { parseYamlNumber } from "../../documents/numbers.js";
import { placeOf } from "../../documents/spans.js";
import {
  isContainer,
  isMapping,
  isNumeric,
  type Mapping,
  numberOf,
  Sensitive,
  type Value,
} from "../../documents/value.js";
import { describeValue } from "../../schemas/kinds.js";
import { compileRubyPattern } from "../../schemas/puppet/ruby-pattern.js";
import { withinPatternLimit } from "../../schemas/time-limit.js";
import { rubyText } from "../ruby/text.js";

export const LOOKUP_OPTIONS = "lookup_options";

export interface KeyOptions {
  /** The entry of `lookup_options` that applies. */
  readonly entry: string;
  readonly merge: Value | undefined;
  readonly convertTo: Value | undefined;
  readonly place: Place;
}

const KEYS = ["merge", "convert_to"];

type Entries = Mapping | ReadonlySet<string>;

// Cached, since every key that is looked up is tried against the same entries.
const patternLists = new WeakMap<Entries, string[]>();

export function patternsIn(entries: Entries): readonly string[] {
  const patterns = patternLists.get(entries) ?? [...entries.keys()].filter((key) => key.startsWith("^"));
  patternLists.set(entries, patterns);
  return patterns;
}

/** The entry with the key's own name, or else the first whose pattern it matches. */
export function optionsFor(root: string, all: Mapping): KeyOptions | undefined {
  const patterns = all.has(root) ? [] : patternsIn(all);
  const entry =
    patterns.length === 0 ? root : withinPatternLimit(() => patterns.find((pattern) => matchesPattern(pattern, root)));
  const options = all.get(entry ?? root);
  if (entry === undefined || options === undefined || options === null) return undefined;
  if (!isMapping(options))
    throw failure("hiera", `lookup_options.${entry} must be a map.`, { hint: "Write it as {merge: deep}." });
  // A misspelt convert_to would let a secret through.
  const stray = [...options.keys()].find((key) => !KEYS.includes(key));
  if (stray !== undefined) {
    throw failure("hiera", `lookup_options.${entry} has the unknown key ${stray}.`, {
      ...placeOf(options, [stray]),
      hint: suggest(stray, KEYS),
    });
  }
  const place = placeOf(options, [options.has("merge") ? "merge" : "convert_to"]);
  return { entry, merge: options.get("merge") ?? undefined, convertTo: options.get("convert_to") ?? undefined, place };
}

export function matchesPattern(pattern: string, key: string): boolean {
  try {
    return key.search(compileRubyPattern(pattern)) !== -1;
  } catch (error) {
    throw failure("hiera", `The pattern ${pattern} in lookup_options is not valid: ${errorMessage(error)}.`);
  }
}

const asNumber = (value: Value): Value | undefined =>
  isNumeric(value)
    ? value
    : typeof value === "boolean"
      ? Number(value)
      : typeof value === "string"
        ? parseYamlNumber(value)
        : undefined;

/** Each gives undefined for a value that it cannot convert. `wraps` is the argument that Array may have. */
const CONVERSIONS = new Map<string, (value: Value, wraps: boolean) => Value | undefined>([
  ["String", (value) => (isContainer(value) ? undefined : rubyText(value))],
  ["Numeric", asNumber],
  ["Float", asNumber],
  [
    "Integer",
    (value) => {
      const number = asNumber(value);
      if (!isNumeric(number) || Number.isInteger(numberOf(number))) return number;
      return typeof value === "string" ? undefined : Math.trunc(numberOf(number));
    },
  ],
  [
    "Boolean",
    (value) => {
      if (isNumeric(value)) return numberOf(value) !== 0;
      const word = isContainer(value) ? "" : rubyText(value);
      return /^(true|yes|y)$/i.test(word) ? true : /^(false|no|n)$/i.test(word) ? false : undefined;
    },
  ],
  [
    "Array",
    (value, wraps) =>
      Array.isArray(value)
        ? value
        : wraps
          ? [value]
          : isMapping(value) || typeof value === "string"
            ? [...value]
            : undefined,
  ],
]);

const conversionName = (convertTo: Value | undefined): string =>
  rubyText((Array.isArray(convertTo) ? convertTo[0] : convertTo) ?? "").replace(/\[.*/s, "");

export const isSensitiveConversion = (convertTo: Value | undefined): boolean =>
  conversionName(convertTo) === "Sensitive";

export function convert(value: Value, options: KeyOptions | undefined): Value {
  if (options?.convertTo === undefined) return value;
  if (value instanceof Sensitive) return new Sensitive(convert(value.unwrap(), options));
  const { entry, convertTo, place } = options;
  const name = conversionName(convertTo);
  const converted = CONVERSIONS.get(name)?.(value, Array.isArray(convertTo) && convertTo[1] === true);
  if (converted !== undefined) return converted;
  const message = `lookup_options.${entry} cannot convert ${describeValue(value)} to ${name}.`;
  throw failure("hiera", message, {
    ...place,
    hint: CONVERSIONS.has(name) ? "Correct the value." : suggest(name, ["Sensitive", ...CONVERSIONS.keys()]),
  });
}
