import { asIntrinsic } from "../documents/intrinsics.js";
import { isMask, SecretMask, secretText } from "../documents/secret-mask.js";
import { child, childMapping, type Mapping, type Value } from "../documents/value.js";
import { referencesIn } from "../templates/references.js";
import { isNoEcho } from "../templates/template.js";

// Passwords such as admin, postgres and 5432, which a template may well have for reasons of its own.
const COMMON_TEXT = /^([A-Za-z]?[a-z]{0,11}|[A-Z]{1,12}|\d{1,6})$/;

/** The values of `NoEcho` parameters. CloudFormation repeats them in outputs, errors and change sets. */
export class Secrets extends SecretMask {
  readonly #uncommon = new SecretMask();
  /** The values that each parameter was given. A default is left out, since the stack may have another value. */
  readonly #given = new Map<string, SecretMask>();

  /**
   * Masks only the secrets that are not common words. It is for text that the user wrote or that is already masked,
   * where a common word is a coincidence: masking it would garble the text and give the secret away.
   */
  readonly maskWritten = this.#uncommon.mask;

  override add(value: Value | undefined): void {
    super.add(value);
    if (!COMMON_TEXT.test(secretText(value) ?? "")) this.#uncommon.add(value);
  }

  override spare(name: string): void {
    super.spare(name);
    this.#uncommon.spare(name);
  }

  /** Adds to the mask each `NoEcho` parameter's default, and the values that `valuesOf` gives for it. */
  learn(template: Mapping, valuesOf: (name: string) => (Value | undefined)[]): void {
    for (const id of childMapping(template, "Resources").keys()) this.spare(id);
    for (const name of noEchoNames(template)) {
      this.add(child(childMapping(template, "Parameters").get(name), "Default"));
      for (const value of valuesOf(name)) {
        const text = secretText(value);
        if (text === undefined || isMask(text)) continue;
        this.add(text);
        if (!this.#given.has(name)) this.#given.set(name, new SecretMask());
        this.#given.get(name)?.add(text);
      }
    }
  }

  /** Whether this run has a value for the parameter. */
  knows(name: string): boolean {
    return this.#given.has(name);
  }

  /** Whether `text` has the parameter's value, as this run knows it. */
  isQuotedIn(text: string, name: string): boolean {
    return (this.#given.get(name)?.mask(text) ?? text) !== text;
  }
}

export function noEchoNames(template: Mapping): string[] {
  return [...childMapping(template, "Parameters").keys()].filter((name) => isNoEcho(template, name));
}

/**
 * Whether the value at `path` under `root` is built from a `NoEcho` parameter. With this, a caller can hide a secret
 * whose value this run was never given.
 */
export function usesSecret(
  template: Mapping | undefined,
  path: readonly string[],
  root: Value | undefined = template,
): boolean {
  if (template === undefined) return false;
  let value: Value | undefined = root;
  for (const part of path) {
    // The path describes the deployed value. Below an intrinsic or a list, the template may have another shape.
    if (asIntrinsic(value) || Array.isArray(value)) break;
    value = child(value, part);
  }
  return value !== undefined && [...referencesIn(value).values()].some((name) => isNoEcho(template, name));
}
