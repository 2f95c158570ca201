import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import type { Path } from "../documents/value.js";

export type JournalEntry =
  | { readonly kind: "diagnostic"; readonly diagnostic: Diagnostic }
  /** `name` is the name that `contain` gives the fragment. */
  | { readonly kind: "include"; readonly file: string; readonly name: string | undefined; readonly place: Place }
  | { readonly kind: "noop"; readonly place: Place }
  /** A plugin's function or backend contributed to the result. */
  | { readonly kind: "plugin"; readonly label: string };

/**
 * Records the side effects of calls. Calls overlap, so each writes to its own branch, and branches keep source order.
 */
export class Journal {
  readonly #entries: (JournalEntry | Journal)[] = [];

  /** `path` is the position of the outermost call in the document. */
  constructor(private readonly path?: Path) {}

  add(entry: JournalEntry): void {
    this.#entries.push(entry);
  }

  report(diagnostic: Diagnostic): void {
    this.add({ kind: "diagnostic", diagnostic });
  }

  branch(path?: Path): Journal {
    const journal = new Journal(path);
    this.#entries.push(journal);
    return journal;
  }

  /** Removes and returns all entries so far, each with its call's path. */
  take(into: [JournalEntry, Path][] = [], outer: Path = []): [JournalEntry, Path][] {
    const path = this.path ?? outer;
    for (const entry of this.#entries.splice(0)) {
      if (entry instanceof Journal) entry.take(into, path);
      else into.push([entry, path]);
    }
    return into;
  }

  takeDiagnostics(): Diagnostic[] {
    return this.take().flatMap(([entry]) => (entry.kind === "diagnostic" ? [entry.diagnostic] : []));
  }
}
