import { failure, type KombustionError } from "../../diagnostics/diagnostic.js";
import { overLimit, TEMPLATE_LIMITS } from "./limits.js";
import type { FunctionUse, Locate } from "./syntax.js";

/** One character of a name. */
export const NAME_CHARACTER = String.raw`[\w$:\-\u0080-\uffff]`;
export const NAME = new RegExp(`${NAME_CHARACTER}+`, "y");
export const SPACE = /[ \t\r\n]*/y;

/** An interpolated value that must stay data. A hole is found by its offset, so no text can pose as one. */
export interface Hole {
  readonly text: string;
  readonly sensitive: boolean;
}

/** Takes up a hole's offset in the text, and is part of no token. */
export const HOLE_FILLER = "\0";

/** The positions of the interpolated values in a rendered condition. */
export interface Interpolations {
  readonly holes: ReadonlyMap<number, Hole>;
  /** Whether a value wrote any of the text in this range. */
  overlaps(start: number, end: number): boolean;
}

/** A position in a text that is being parsed, and what has been found so far. It only moves forward. */
export class Cursor {
  offset = 0;
  readonly functions: FunctionUse[] = [];
  #depth = 0;

  constructor(
    readonly text: string,
    readonly locate: Locate,
    readonly interpolations?: Interpolations,
  ) {}

  get atEnd(): boolean {
    return this.offset >= this.text.length;
  }

  get hole(): Hole | undefined {
    return this.interpolations?.holes.get(this.offset);
  }

  isInterpolatedSince(start: number): boolean {
    return this.interpolations?.overlaps(start, this.offset) ?? false;
  }

  /** Whether the token is next. A pattern must be sticky. */
  sees(token: string | RegExp): boolean {
    if (typeof token === "string") return this.text.startsWith(token, this.offset);
    token.lastIndex = this.offset;
    return token.test(this.text);
  }

  /** Passes over the token and gives its text, if it is next. */
  take(token: string | RegExp): string | undefined {
    if (!this.sees(token)) return undefined;
    const start = this.offset;
    this.offset = typeof token === "string" ? start + token.length : token.lastIndex;
    return this.text.slice(start, this.offset);
  }

  /** As `take`, after any white space. */
  next(token: string | RegExp): string | undefined {
    this.take(SPACE);
    return this.take(token);
  }

  nested<Result>(parse: () => Result): Result {
    if (++this.#depth > TEMPLATE_LIMITS.nesting) throw overLimit("nesting", this.locate(this.offset));
    const result = parse();
    this.#depth--;
    return result;
  }

  error(message: string, hint: string, offset: number = this.offset): KombustionError {
    return failure("handlebars-syntax", message, { ...this.locate(offset), hint });
  }

  expected(what: string, hint: string): KombustionError {
    if (this.hole === undefined) return this.error(`Expected ${what} here.`, hint);
    return this.misplacedHole();
  }

  misplacedHole(): KombustionError {
    return this.error(
      "This value is data, so it cannot be part of a name, a path or other syntax.",
      'Let it stand alone, put it inside quotes, or use it as a key: (lookup map "{{ key }}").',
    );
  }
}
