import { asIntrinsic } from "../documents/intrinsics.js";
import { MASK, SecretMask } from "../documents/secret-mask.js";
import { child, childMapping, Deferred, type Mapping, type Value } from "../documents/value.js";
import { referencesIn } from "../templates/references.js";
import { isNoEcho } from "../templates/template.js";

/** The values of `NoEcho` parameters. CloudFormation repeats them in outputs, errors and change sets. */
export class Secrets extends SecretMask {
  /** The parameters whose current value is among them. */
  readonly #known = new Set<string>();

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
