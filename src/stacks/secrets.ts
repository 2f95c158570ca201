import { asIntrinsic } from "../documents/intrinsics.js";
import {
  child,
  childMapping,
  Deferred,
  isContainer,
  type Mapping,
  type Scalar,
  Sensitive,
  scalarText,
  type Value,
} from "../documents/value.js";
import { referencesIn } from "../templates/references.js";
import { isNoEcho } from "../templates/template.js";

export const MASK = "****";

// Anything shorter is hidden only where it stands alone, or it would be cut out of ordinary words.
const SHORTEST_INSIDE_WORDS = 6;

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The values of `NoEcho` parameters. CloudFormation repeats them in outputs, errors and change sets. */
export class Secrets {
  readonly #forms = new Set<string>();
  /** The parameters whose current value is among them. */
  readonly #known = new Set<string>();
  #pattern: RegExp | undefined;

  add(given: Value | undefined): void {
    const value = given instanceof Sensitive ? given.unwrap() : given;
    if (value === undefined || value === null || isContainer(value) || value instanceof Deferred) return;
    const text = scalarText(value as Scalar);
    // An error may repeat one line of a key, or one item of a list.
    const parts = [...text.split(/\r?\n/), ...text.split(/, */)].filter((part) => part.length >= SHORTEST_INSIDE_WORDS);
    const encodings = [
      JSON.stringify(text).slice(1, -1),
      Buffer.from(text).toString("base64"),
      new URLSearchParams({ "": text }).toString().slice(1),
    ];
    for (const form of /^\**$/.test(text) ? [] : [text, ...parts, ...encodings]) this.#forms.add(form);
    this.#pattern = undefined;
  }

  /** Takes in the default of each `NoEcho` parameter of a template, and the values that `valuesOf` has for it. */
  learn(template: Mapping, valuesOf: (name: string) => (Value | undefined)[]): void {
    for (const name of noEchoNames(template)) {
      if (valuesOf(name).some((value) => value !== undefined && value !== MASK && !(value instanceof Deferred)))
        this.#known.add(name);
      for (const value of [child(childMapping(template, "Parameters").get(name), "Default"), ...valuesOf(name)])
        this.add(value);
    }
  }

  /** The `NoEcho` parameters that a resource is built from and that `mask` could not recognise. */
  unknownIn(template: Mapping, logicalId: string): string[] {
    const names = new Set(referencesIn(childMapping(template.get("Resources"), logicalId)).values());
    return [...names].filter((name) => isNoEcho(template, name) && !this.#known.has(name));
  }

  readonly mask = (text: string): string => {
    if (this.#forms.size === 0) return text;
    this.#pattern ??= new RegExp(
      [...this.#forms]
        .sort((left, right) => right.length - left.length)
        .map((form) =>
          form.length < SHORTEST_INSIDE_WORDS ? `(?<![A-Za-z0-9])${escaped(form)}(?![A-Za-z0-9])` : escaped(form),
        )
        .join("|"),
      "g",
    );
    return text.replace(this.#pattern, MASK);
  };
}

function noEchoNames(template: Mapping): string[] {
  return [...childMapping(template, "Parameters").keys()].filter((name) => isNoEcho(template, name));
}

/** Whether what stands at `path` is built from a `NoEcho` parameter. That hides values which this run was never given. */
export function usesSecret(template: Mapping | undefined, path: readonly string[]): boolean {
  if (template === undefined) return false;
  let value: Value | undefined = template;
  for (const part of path) {
    // The path is into the deployed value, which an intrinsic or a list may have reshaped.
    if (asIntrinsic(value) || Array.isArray(value)) break;
    value = child(value, part);
  }
  return value !== undefined && [...referencesIn(value).values()].some((name) => isNoEcho(template, name));
}
