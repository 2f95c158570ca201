import type { Place } from "../../diagnostics/diagnostic.js";
import type { Value } from "../../documents/value.js";

/** Who chose a text: the template's author, a file of variables, the command line, or else a host or a function. */
export type TextSource = "template" | "file" | "argument" | "data";

export interface Provenance {
  readonly source: TextSource;
  /** For a variable that was itself rendered, what it was made from. */
  readonly parts?: readonly Fragment[] | undefined;
}

/** A stretch of a template's own text, or one printed value. */
export interface Fragment extends Provenance {
  readonly text: string;
  /** What was printed. */
  readonly value?: Value | undefined;
  /** Set where a block gave no text. */
  readonly isEmptyBlock?: boolean;
  /** How many times it has been through `shell_escape`. */
  readonly escapeCount?: number;
  place(): Place;
}

/** Joins what a template gave, and throws to refuse a value in it. */
export type OutputGuard = (fragments: readonly Fragment[]) => string;

export const joined: OutputGuard = (fragments) => fragments.map(({ text }) => text).join("");
