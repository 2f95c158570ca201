type TextPair = { readonly before: string; readonly after: string };

export interface EntryDiff {
  /** Lines that say what happens to the path. None may start with a dash or a space, as a diff's old lines do. */
  readonly summary: string;
  readonly content?: string | TextPair | undefined;
  readonly isPrivate: boolean;
}

/** The diff of a folder, in which each file is private or not by itself. As a pair of texts it is empty. */
export class FolderDiff implements TextPair {
  readonly before = "";
  readonly after = "";

  constructor(private readonly entries: readonly EntryDiff[]) {}

  /** `withheld`, if given, stands for the lines of each private file. */
  async text(compare: (texts: string | TextPair) => Promise<string | undefined>, withheld?: string): Promise<string> {
    const lines: (string | undefined)[] = [];
    for (const { summary, content, isPrivate } of this.entries)
      lines.push(summary, content && (isPrivate && withheld ? withheld : await compare(content)));
    return lines.filter(Boolean).join("\n");
  }
}
