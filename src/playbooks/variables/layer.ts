import { formatPlace, type Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { jetDataDialect, tagOf } from "../../documents/jet-dialect.js";
import { numberSpelt } from "../../documents/numbers.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import {
  type Container,
  describeKind,
  isContainer,
  isMapping,
  type Key,
  type Mapping,
  Numeral,
  Sensitive,
  scalarText,
  type Value,
} from "../../documents/value.js";
import { readJetFile } from "../language/files.js";

export interface Variable {
  readonly value: Value;
  /** Only what the user wrote may be evaluated. What a host or a program gave is data. */
  readonly isAuthored: boolean;
  /** Where it came from, for people. */
  origin(): string;
}

/** One step of variable precedence. */
export type Layer = ReadonlyMap<string, Variable>;

export const NO_VARIABLES: Layer = new Map();

/** A name that Jet gives a meaning to, and whose value is a secret wherever it is written. */
export const isSecretName = (name: string): boolean => name === "jet_ssh_private_key_passphrase";

/** Values that must never be evaluated. */
export function dataLayer(values: Mapping, origin: string): Map<string, Variable> {
  return new Map(Array.from(values, ([name, value]) => [name, { value, isAuthored: false, origin: () => origin }]));
}

/** The variables that the user wrote at `place`. `label` says what kind they are, as in "play vars". */
export function readLayer(written: Value | undefined, label: string, place: Place, report: Report): Layer {
  if (written === undefined || written === null) return NO_VARIABLES;
  if (!isMapping(written) || written.has("Fn::Call")) {
    const found = isMapping(written) ? "a call" : describeKind(written);
    report.error("bad-variables", `The ${label} must be a map, not ${found}.`, {
      ...place,
      hint: "Write each variable as name: value.",
    });
    return NO_VARIABLES;
  }
  const values = asVariables(written, report);
  return new Map(
    Array.from(values, ([name, value]) => {
      const origin = (): string => [label, formatPlace(placeOf(values, [name]))].filter(Boolean).join(", ");
      return [name, { value, isAuthored: true, origin }];
    }),
  );
}

export function readLayerFile(directory: string, file: string, label: string, report: Report): Layer {
  return readLayer(readJetFile(directory, file, { secret: true, report }), label, { file }, report);
}

/** In a variable, a number is only its value: `0o755` prints as 493. */
export function asVariables<T extends Container>(container: T, report: Report): T {
  return rewriteEntries(container, (value: Value, key: Key) => {
    const place = (): Place => placeOf(container, [key], "value");
    const tag = tagOf(value);
    if (tag !== undefined) {
      report.error("bad-tag", `The tag !${tag.name} has no meaning in a value.`, {
        ...place(),
        hint: "A value may have !Call, !Deferred or !Var. Quote text that starts with !.",
      });
    }
    if (isContainer(value)) return asVariables(value, report);
    if (!(value instanceof Numeral)) return value;
    if (!/[.eE]/.test(value.json)) return numberSpelt(value.json, value.json);
    const shortest = jetDataDialect.scalar(String(Number(value.json)).replace(/^-?\d+$/, "$&.0"), () => {});
    if (/\.\d+0$/.test(value.text)) {
      const message = `As a number, this loses its last zero and prints as ${scalarText(shortest)}.`;
      report.warn("changed-number", message, { ...place(), hint: "If it is a version, put it in quotes." });
    }
    return shortest;
  });
}

/** Maps merge deeply, lists concatenate, null leaves a map alone, and anything else replaces. */
export function blend(lower: Value, higher: Value): Value {
  if (higher instanceof Sensitive || lower instanceof Sensitive) {
    const [low, high] = [lower, higher].map((one) => (one instanceof Sensitive ? one.unwrap() : one));
    const blended = blend(low as Value, high as Value);
    return blended === high ? higher : new Sensitive(blended);
  }
  if (Array.isArray(lower) && Array.isArray(higher)) return [...lower, ...higher];
  if (!isMapping(lower)) return higher;
  if (!isMapping(higher)) return higher ?? lower;
  const blended = new Map(lower);
  for (const [key, value] of higher) blended.set(key, lower.has(key) ? blend(lower.get(key) as Value, value) : value);
  return blended;
}
