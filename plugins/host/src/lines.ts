interface Line {
  readonly text: string;
  /** Empty on a last line that has no newline. */
  readonly ending: string;
}

/** A text as lines. Those that are not edited keep their own endings. */
export class Lines {
  private readonly byteOrderMark: string;
  private readonly lines: Line[];

  constructor(text: string) {
    this.byteOrderMark = text.startsWith("\uFEFF") ? "\uFEFF" : "";
    const pieces = text.slice(this.byteOrderMark.length).split("\n");
    const unended = pieces.pop();
    this.lines = pieces.map((piece) =>
      piece.endsWith("\r") ? { text: piece.slice(0, -1), ending: "\r\n" } : { text: piece, ending: "\n" },
    );
    if (unended) this.lines.push({ text: unended, ending: "" });
  }

  get length(): number {
    return this.lines.length;
  }

  at(index: number): string | undefined {
    return this.lines[index]?.text;
  }

  indexesOf(test: (text: string) => boolean): number[] {
    return this.lines.flatMap(({ text }, index) => (test(text) ? [index] : []));
  }

  replace(index: number, text: string): void {
    this.lines[index] = { text, ending: this.lines[index]?.ending ?? "\n" };
  }

  /** The new line ends as the first one does. */
  insert(index: number, text: string): void {
    const ending = this.lines[0]?.ending || "\n";
    const previous = this.lines[index - 1];
    if (previous?.ending === "") this.lines[index - 1] = { text: previous.text, ending };
    this.lines.splice(index, 0, { text, ending });
  }

  /** `indexes` are in ascending order. */
  remove(indexes: readonly number[]): void {
    for (const index of [...indexes].reverse()) this.lines.splice(index, 1);
  }

  toString(): string {
    return this.byteOrderMark + this.lines.map(({ text, ending }) => text + ending).join("");
  }
}
