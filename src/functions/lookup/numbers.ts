import type { Diagnostic, Place } from "../../diagnostics/diagnostic.js";
import { numberWithSpelling } from "../../documents/numbers.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import { type Container, isContainer, Numeral, Sensitive, type Value } from "../../documents/value.js";
import { isFloat } from "../../schemas/kinds.js";

/** The number as Puppet would print it. */
function plainSpelling(numeral: Numeral): string {
  const number = Number(numeral.json);
  if (!isFloat(numeral) || !Number.isFinite(number)) return numeral.json;
  return Number.isInteger(number) && Math.abs(number) < 1e16 ? number.toFixed(1) : String(number);
}

/**
 * `value` with each number as YAML reads it. `onChange` is called for a number whose spelling changes: `0644` is 420.
 */
export function asYamlReadsIt(
  value: Value,
  onChange: (numeral: Numeral, plain: string, isSecret: boolean) => void,
  isSecret = false,
): Value {
  if (value instanceof Sensitive) return new Sensitive(asYamlReadsIt(value.unwrap(), onChange, true));
  if (isContainer(value)) return rewriteEntries(value, (item) => asYamlReadsIt(item, onChange, isSecret));
  if (!(value instanceof Numeral)) return value;
  const plain = plainSpelling(value);
  if (plain === value.text) return value;
  onChange(value, plain, isSecret);
  return numberWithSpelling(plain, plain);
}

export function changedSpelling(
  numeral: Numeral,
  plain: string,
  isSecret: boolean,
  files: Iterable<Value>,
  asker: Place,
): Diagnostic {
  const message = isSecret
    ? "YAML reads this Sensitive value as a number, which changes its spelling."
    : `YAML reads ${numeral.text} as the number ${plain}, which changes its spelling.`;
  const place = Array.from(files, (data) => numeralsIn(data).get(numeral)).find(Boolean)?.();
  return {
    severity: "error",
    code: "number-spelling",
    message,
    ...(place ?? asker),
    hint: "Put it in quotes if it is text, or write the plain number.",
    ...(place && asker.file && { related: [{ ...asker, message: "It is looked up here." }] }),
  };
}

type NumeralPlaces = Map<Numeral, () => Place>;

// Cached, since a file of modes or versions may have a warning on every line.
const numeralPlaces = new WeakMap<Container, NumeralPlaces>();

function numeralsIn(data: Value): NumeralPlaces {
  if (!isContainer(data)) return new Map();
  const places = numeralPlaces.get(data) ?? collectNumerals(data, new Map());
  numeralPlaces.set(data, places);
  return places;
}

function collectNumerals(container: Container, places: NumeralPlaces): NumeralPlaces {
  for (const [key, item] of container.entries()) {
    if (isContainer(item)) collectNumerals(item, places);
    else if (item instanceof Numeral && !places.has(item)) places.set(item, () => placeOf(container, [key], "value"));
  }
  return places;
}
