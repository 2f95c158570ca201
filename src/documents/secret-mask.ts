import { Deferred, isContainer, type Scalar, Sensitive, scalarText, type Value } from "./value.js";

export const MASK = "****";

// Anything shorter is hidden only where it stands alone, or it would be cut out of ordinary words.
const SHORTEST_INSIDE_WORDS = 6;

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Blanks out known secrets where another program repeats them. */
export class SecretMask {
  readonly #forms = new Set<string>();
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
    const known = this.#forms.size;
    for (const form of /^\**$/.test(text) ? [] : [text, ...parts, ...encodings]) this.#forms.add(form);
    if (this.#forms.size > known) this.#pattern = undefined;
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
