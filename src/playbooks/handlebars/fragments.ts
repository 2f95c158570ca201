import type { Place } from "../../diagnostics/diagnostic.js";
import type { Value } from "../../documents/value.js";

/** Where a text came from: the template, a file of variables, the command line, or (`data`) a host or a function. */
type TextSource = "template" | "file" | "argument" | "data";

export interface TextProvenance {
  readonly source: TextSource;
  /** For a variable that was itself rendered, the fragments of that rendering. */
  readonly parts?: readonly RenderedFragment[] | undefined;
}

/** A stretch of a template's own text, or one printed value. */
export interface RenderedFragment extends TextProvenance {
  readonly text: string;
  /** What was printed. */
  readonly value?: Value | undefined;
  /** Set where a block gave no text. */
  readonly isEmptyBlock?: boolean;
  /** How many calls of `shell_escape` the value has been through. */
  readonly escapeCount?: number;
  place(): Place;
}

/** Joins the fragments of a rendering, or throws to refuse one of its values. */
export type OutputGuard = (fragments: readonly RenderedFragment[]) => string;

export const joined: OutputGuard = (fragments) => fragments.map(({ text }) => text).join("");
