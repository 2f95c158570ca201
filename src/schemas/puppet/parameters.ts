import { counted } from "../../diagnostics/counted.js";
import { errorMessage } from "../../diagnostics/system-error.js";
import type { PuppetType } from "./matching.js";
import { compileRubyPattern } from "./ruby-pattern.js";
import { type Term, TypeSyntaxError } from "./syntax.js";

export interface NumberRange {
  readonly least: number;
  readonly most: number;
}

export type TypeTerm = Extract<Term, { form: "type" }>;

/** Makes the type that a name and its parameters stand for. `build` makes the types among the parameters. */
export type TypeBuilder = (term: TypeTerm, build: (inner: Term) => PuppetType) => Omit<PuppetType, "text">;

export const within = (number: number, { least, most }: NumberRange): boolean => number >= least && number <= most;

export const isBound = (term: Term | undefined): boolean => term?.form === "integer" || term?.form === "default";

export function checkArity({ name, args, offset }: TypeTerm, counts: readonly number[], usage: string): void {
  if (args.length === 0 || counts.includes(args.length)) return;
  const message = `${name} cannot take ${counted(args.length, "parameter")}`;
  throw new TypeSyntaxError(message, offset, `Write ${usage}.`);
}

export function unexpectedTerm(term: Term, wanted: string): TypeSyntaxError {
  return new TypeSyntaxError(`expected ${wanted}, but found ${term.text}`, term.offset);
}

/** Up to two bounds, each a number or `default`. */
export function readRange(bounds: readonly Term[], allowsFractions = false): NumberRange {
  const [least = -Infinity, most = Infinity] = bounds.map((term) => {
    if (term.form === "integer" || (term.form === "float" && allowsFractions)) return term.value;
    if (term.form !== "default") throw unexpectedTerm(term, `${allowsFractions ? "a" : "a whole"} number or default`);
    return undefined;
  });
  if (least <= most) return { least, most };
  throw new TypeSyntaxError(`the minimum ${least} is above the maximum ${most}`, bounds[0]?.offset ?? 0, "Swap them.");
}

/** A size is a range, or an Integer type that has one. */
export function readSize(bounds: readonly Term[]): NumberRange {
  const [only] = bounds;
  const isInteger = bounds.length === 1 && only?.form === "type" && only.name === "Integer" && only.args.length <= 2;
  const { least, most } = readRange(isInteger ? only.args : bounds);
  return { least, most: Math.max(0, most) };
}

export function readPattern(term: Term): RegExp[] {
  if (term.form === "type" && ["Pattern", "Regexp"].includes(term.name)) return term.args.flatMap(readPattern);
  if (term.form !== "regexp" && term.form !== "string") throw unexpectedTerm(term, "a pattern such as /^a/");
  try {
    return [compileRubyPattern(term.value)];
  } catch (error) {
    throw new TypeSyntaxError(`the pattern is not valid: ${errorMessage(error)}`, term.offset);
  }
}
