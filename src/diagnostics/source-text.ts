import type { Place } from "./diagnostic.js";
import { findSecretLines } from "./secret-lines.js";

/** A file's text, able to turn an offset into a line and column. */
export class SourceText {
  #lineStarts: number[] | undefined;
  #secretLines: ReadonlySet<number> | undefined;

  /** `secret` keeps every line out of diagnostics. Without it, only lines that seem to hold a secret are left out. */
  constructor(
    readonly file: string,
    readonly text: string,
    readonly secret = false,
  ) {}

  placeAt(offset: number): Place {
    this.#lineStarts ??= findLineStarts(this.text);
    const starts = this.#lineStarts;
    let low = 0;
    for (let high = starts.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    const start = starts[low] as number;
    const place = { file: this.file, line: low + 1, column: offset - start + 1 };
    if (this.secret) return place;
    this.#secretLines ??= findSecretLines(this.text);
    if (this.#secretLines.has(low)) return place;
    return { ...place, sourceLine: this.text.slice(start, (starts[low + 1] ?? this.text.length + 1) - 1) };
  }
}

function findLineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}
