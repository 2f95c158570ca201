import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import type { Path } from "../documents/value.js";

export type Entry =
  | { readonly kind: "diagnostic"; readonly diagnostic: Diagnostic }
  /** `name` is what `contain` gives the fragment. */
  | { readonly kind: "include"; readonly file: string; readonly name: string | undefined; readonly place: Place }
  | { readonly kind: "noop"; readonly place: Place }
  /** A plugin's function or backend had a part in the result. */
  | { readonly kind: "plugin"; readonly label: string };

/** What calls did besides giving values. Calls overlap, so each writes to a branch, and branches keep source order. */
export class Journal {
  readonly #entries: (Entry | Journal)[] = [];

  /** `path` is where in the document the outermost call stands. */
  constructor(private readonly path?: Path) {}

  add(entry: Entry): void {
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

  /** Hands over all entries so far, each with its call's path. */
  take(into: [Entry, Path][] = [], outer: Path = []): [Entry, Path][] {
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
