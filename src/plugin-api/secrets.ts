// The host and each plugin's bundle have their own copy of these classes, so `instanceof` goes by the tag.
const hasTag = (value: unknown, tag: string): boolean =>
  typeof value === "object" && (value as { [Symbol.toStringTag]?: string } | null)?.[Symbol.toStringTag] === tag;

/** A secret. It is never printed or written to a template, and what is computed from it is Sensitive too. */
export class Sensitive<T = unknown> {
  readonly #value: T;

  constructor(value: T) {
    this.#value = value instanceof Sensitive ? (value.unwrap() as T) : value;
  }

  static [Symbol.hasInstance](value: unknown): boolean {
    return hasTag(value, "Sensitive");
  }

  get [Symbol.toStringTag](): "Sensitive" {
    return "Sensitive";
  }

  unwrap(): T {
    return this.#value;
  }

  /** Throws, where a redaction could end up in a real file unnoticed. */
  toString(): never {
    throw new TypeError("A Sensitive value cannot be turned into text. Call unwrap() on it first.");
  }

  toJSON(): never {
    return this.toString();
  }
}

/** A call that is made only when applying. Its result is Sensitive. Returning one needs the `secrets` grant. */
export class Deferred<Argument = unknown> {
  readonly name: string;
  readonly args: readonly Argument[];

  constructor(name: string, args: readonly Argument[] = []) {
    if (typeof name !== "string" || !Array.isArray(args)) {
      throw new TypeError('Deferred takes a name and a list of arguments, as in new Deferred("env", ["TOKEN"]).');
    }
    this.name = name;
    this.args = args;
  }

  static [Symbol.hasInstance](value: unknown): boolean {
    return hasTag(value, "Deferred");
  }

  get [Symbol.toStringTag](): "Deferred" {
    return "Deferred";
  }

  /** Throws: it has no value yet. */
  toString(): never {
    throw new TypeError("A Deferred cannot be turned into text. Pass it as an argument of another Deferred.");
  }

  toJSON(): never {
    return this.toString();
  }
}
