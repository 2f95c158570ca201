import { Numeral, type Value } from "../../documents/value.js";
import { overLimit, TEMPLATE_LIMITS } from "./limits.js";
import type { Locate, Text } from "./syntax.js";
import { unwrapped } from "./values.js";

// Jet indents each piece by itself, and not after a line end that the piece finishes with.
const INNER_LINE_END = /\n(?!$)/g;

/** A stretch of a template's own text, or one printed value. */
export interface Piece {
  readonly text: string;
  readonly offset: number;
  readonly origin: "author" | "value" | "secret";
  readonly escapes?: Text["escapes"];
  readonly printed?: { readonly value: Value; readonly variable?: string; readonly escapeCount: number };
}

export function authored({ text, offset, escapes }: Text): Piece {
  return { text, offset, escapes, origin: "author" };
}

/** Passes pieces on, within the limit on their total length. */
export class Output {
  #room: number = TEMPLATE_LIMITS.characters;

  constructor(
    private readonly locate: Locate,
    private readonly emit: (piece: Piece) => void,
  ) {}

  write(piece: Piece, indent: string): void {
    this.#use(piece.text.length, piece.offset);
    const indented = (): string => {
      this.#use(indent.length, piece.offset);
      return `\n${indent}`;
    };
    this.emit(indent === "" ? piece : { ...piece, text: piece.text.replace(INNER_LINE_END, indented) });
  }

  /** Refuses a list that is too long before its text is built. YAML aliases could make that text enormous. */
  checkRoomFor(value: Value, offset: number): void {
    if (leastLength(value, this.#room) > this.#room) throw overLimit("characters", this.locate(offset));
  }

  #use(characters: number, offset: number): void {
    this.#room -= characters;
    if (this.#room < 0) throw overLimit("characters", this.locate(offset));
  }
}

/** A lower bound on the printed length. Counting stops once it is past `room`. */
function leastLength(value: Value, room: number): number {
  const content = unwrapped(value);
  if (content instanceof Numeral) return content.text.length;
  if (!Array.isArray(content)) return typeof content === "string" ? content.length : 0;
  let length = 2;
  for (const item of content) {
    length += 2 + leastLength(item, room - length);
    if (length > room) break;
  }
  return length;
}
