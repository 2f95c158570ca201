import { Deferred, isContainer, type Scalar, Sensitive, scalarText, type Value } from "./value.js";

export const MASK = "****";

/** CloudFormation shows four stars for a `NoEcho` parameter, and five for a custom resource's hidden attribute. */
export const isMask = (text: string): boolean => /^\*{4,5}$/.test(text);

// A shorter secret is masked only where it stands alone, or it would be cut out of ordinary words.
const SHORTEST_INSIDE_WORDS = 6;

const isWordAt = (text: string, at: number): boolean => /[A-Za-z0-9]/.test(text.charAt(at));

const LONGEST_NAME = 255;
const NAME_BEFORE = /(?<![\w./-])[\w./-]*$/;
// A full stop ends a sentence, and not a name.
const NAME_AFTER = /^([\w./-]*[\w-])?/;

/** The text of a secret. Undefined for null, a map, a list or a Deferred. */
export function secretText(given: Value | undefined): string | undefined {
  const value = given instanceof Sensitive ? given.unwrap() : given;
  if (value === undefined || value === null || isContainer(value) || value instanceof Deferred) return undefined;
  return scalarText(value as Scalar);
}

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** How JSON, a line of a table, a URL and `Fn::Base64` would repeat a text. */
function encodingsOf(text: string): string[] {
  const bytes = Buffer.from(text);
  return [
    ...[text, inJson(text), inJson(inJson(text))].flatMap((form) => [form, form.replace(/\s+/g, " ")]),
    new URLSearchParams({ "": text }).toString().slice(1),
    // The round trip through bytes replaces a lone surrogate, on which encodeURIComponent throws.
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64"),
    ...insideBase64(bytes),
  ];
}

/** How `bytes` appear inside the base64 of a longer text, such as `user:password`, at each of the three alignments. */
function insideBase64(bytes: Buffer): string[] {
  if (bytes.length < SHORTEST_INSIDE_WORDS) return [];
  return [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString("base64")
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
}

/** Blanks out known secrets where another program repeats them. Neither adding nor masking slows as more are known. */
export class SecretMask {
  readonly #forms = new Set<string>();
  /** The lengths of the forms that start with each character, longest first. */
  readonly #lengths = new Map<string, number[]>();

  readonly #spared = new Set<string>();

  /** Exempts a public name, such as a path, from masking, even if a secret happens to be a part of that name. */
  spare(name: string): void {
    this.#spared.add(name);
  }

  add(given: Value | undefined): void {
    const text = secretText(given);
    if (text === undefined) return;
    // An error may repeat one line of a key, or one item of a list.
    const parts = [...text.split(/\r?\n/), ...text.split(/, */)].filter((part) => part.length >= SHORTEST_INSIDE_WORDS);
    for (const form of /^\**$/.test(text) ? [] : [text, ...parts, ...encodingsOf(text)]) {
      this.#forms.add(form);
      const lengths = this.#lengths.get(form.charAt(0)) ?? [];
      if (!lengths.includes(form.length))
        this.#lengths.set(
          form.charAt(0),
          [...lengths, form.length].sort((left, right) => right - left),
        );
    }
  }

  readonly mask = (text: string): string => {
    if (this.#forms.size === 0) return text;
    let masked = "";
    let copied = 0;
    for (let at = 0; at < text.length; at = Math.max(at + 1, copied)) {
      const length = this.#lengths.get(text.charAt(at))?.find((one) => this.#isFormAt(text, at, one));
      if (length === undefined) continue;
      masked += text.slice(copied, at) + MASK;
      copied = at + length;
    }
    return masked + text.slice(copied);
  };

  #isFormAt(text: string, at: number, length: number): boolean {
    if (at + length > text.length || !this.#forms.has(text.slice(at, at + length))) return false;
    if (length < SHORTEST_INSIDE_WORDS && (isWordAt(text, at - 1) || isWordAt(text, at + length))) return false;
    return !this.#isInSparedName(text, at, length);
  }

  #isInSparedName(text: string, at: number, length: number): boolean {
    if (this.#spared.size === 0) return false;
    const before = NAME_BEFORE.exec(text.slice(Math.max(0, at - LONGEST_NAME), at))?.[0] ?? "";
    const after = NAME_AFTER.exec(text.slice(at + length, at + length + LONGEST_NAME))?.[0] ?? "";
    return before + after !== "" && this.#spared.has(before + text.slice(at, at + length) + after);
  }
}
