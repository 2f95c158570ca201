import { Cursor, HOLE_FILLER, type Hole, type Interpolations, SPACE } from "./cursor.js";
import type { Piece } from "./output.js";
import { applied, parseArgument, parseArguments } from "./parse-expression.js";
import type { Expression, FunctionUse, Locate } from "./syntax.js";

const HINT = 'A condition is a variable or a call, such as (eq name "web").';

/** The expression of a condition. */
export interface Predicate {
  readonly expression: Expression;
  readonly includeZero: Expression | undefined;
  readonly functions: FunctionUse[];
  /** Locates the offsets in `expression`. */
  readonly locate: Locate;
}

export function parsePredicate(text: string, locate: Locate, interpolations?: Interpolations): Predicate {
  const cursor = new Cursor(text, locate, interpolations);
  cursor.take(SPACE);
  if (cursor.atEnd) throw cursor.error("The condition is empty.", HINT);
  const head = parseArgument(cursor);
  const { args, hash } = parseArguments(cursor);
  if (!cursor.atEnd) throw cursor.expected("the end of the condition", HINT);
  const named = new Map([...hash].filter(([key]) => key !== "includeZero"));
  const expression = applied(cursor, head, { args, hash: named });
  return { expression, includeZero: hash.get("includeZero"), functions: cursor.functions, locate };
}

/** Parses the output of a templated condition. With `asData`, the parser never sees the text of a value. */
export function parseRenderedPredicate(rendered: readonly Piece[], locate: Locate, asData: boolean): Predicate {
  const pieces = rendered.flatMap(splitAtEscapes);
  const holes = new Map<number, Hole>();
  const starts: number[] = [];
  let text = "";
  for (const piece of pieces) {
    const isHole = asData && piece.origin !== "author";
    if (isHole) holes.set(text.length, { text: piece.text, sensitive: piece.origin === "secret" });
    starts.push(text.length);
    text += isHole ? HOLE_FILLER : piece.text;
  }
  const overlaps = (start: number, end: number): boolean =>
    pieces.slice(indexAt(starts, start), indexAt(starts, end - 1) + 1).some(({ origin }) => origin !== "author");
  const original = (offset: number): number => {
    const at = indexAt(starts, offset);
    const piece = pieces[at];
    return piece?.origin === "author" ? piece.offset + offset - (starts[at] ?? 0) : (piece?.offset ?? 0);
  };
  const predicate = parsePredicate(text, (offset) => locate(original(offset)), { holes, overlaps });
  return {
    ...predicate,
    functions: predicate.functions.map(({ name, offset }) => ({ name, offset: original(offset) })),
  };
}

/** Splits a piece where a backslash was dropped, so that each offset in a part maps directly to the source. */
function splitAtEscapes({ text, offset, origin, escapes = [] }: Piece): Piece[] {
  return [0, ...escapes].map((start, dropped) => ({
    text: text.slice(start, escapes[dropped]),
    offset: offset + start + dropped,
    origin,
  }));
}

/** The last of the ascending `starts` that is not past `offset`. */
function indexAt(starts: readonly number[], offset: number): number {
  let low = 0;
  let high = starts.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}
