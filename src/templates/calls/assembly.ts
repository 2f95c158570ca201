import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { failure, type Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { readSource } from "../../documents/files.js";
import { childMapping, type Mapping } from "../../documents/value.js";
import type { JournalEntry } from "../../functions/journal.js";
import type { Provenance } from "../generated-template.js";
import type { ContainedFragment } from "./contained-fragments.js";
import { type EvaluatedFile, type EvaluationContext, evaluateFile } from "./evaluate-file.js";
import { mergeFragments, readFragment } from "./fragments.js";

interface AssemblyFile {
  readonly file: string;
  evaluated: EvaluatedFile;
  /** The fragments that the file includes. */
  readonly included: Set<AssemblyFile>;
}

const DEEPEST_INCLUDE = 100;

/** A template and the fragments that it includes, each evaluated once. */
export class TemplateAssembly {
  noop: Place | undefined;
  readonly #root: AssemblyFile;
  /** By real path, in the order in which they were first named. */
  readonly #fragments = new Map<string, AssemblyFile>();
  readonly #named = new Map<string, { part: AssemblyFile; place: Place }>();

  constructor(
    file: string,
    filled: Mapping,
    private readonly context: EvaluationContext,
  ) {
    this.#root = unevaluated(file, filled);
    context.parameters.declare(childMapping(filled, "Parameters"));
  }

  evaluateRoot(report: Report): Promise<void> {
    return this.#evaluate([this.#root], report);
  }

  /** Acts on the journal entries of the last file in `chain`. True if that included a new fragment. */
  async follow(
    entries: readonly JournalEntry[],
    report: Report,
    chain: readonly AssemblyFile[] = [this.#root],
  ): Promise<boolean> {
    const before = this.#fragments.size;
    for (const entry of entries) {
      if (entry.kind === "diagnostic") report.add([entry.diagnostic]);
      else if (entry.kind === "noop") this.noop ??= entry.place;
      else if (entry.kind === "include") await report.attempt(() => this.#include(entry, chain, report), entry.place);
    }
    return this.#fragments.size > before;
  }

  merged(report: Report): Mapping {
    return mergeFragments(
      this.#parts().map(({ file, evaluated }) => ({ file, sections: evaluated.template })),
      report,
    );
  }

  authorship(report: Report): { written: Mapping; provenance: Map<string, Provenance> } {
    const provenance = new Map<string, Provenance>();
    for (const { file, evaluated } of this.#parts()) {
      for (const id of childMapping(evaluated.template, "Resources").keys()) {
        provenance.set(id, { file, computedBy: evaluated.computedBy.get(id) });
      }
    }
    const written = mergeFragments(
      this.#parts().map(({ file, evaluated }) => ({ file, sections: evaluated.written })),
      report,
    );
    return { written, provenance };
  }

  get parametersComputedBy(): string | undefined {
    return this.#parts()
      .map(({ evaluated }) => evaluated.parametersComputedBy)
      .find(Boolean);
  }

  containers(): ContainedFragment[] {
    return Array.from(this.#named, ([name, { part, place }]) => {
      const parts = new Set([part]);
      for (const { included } of parts) for (const inner of included) parts.add(inner);
      return {
        name,
        place,
        resources: Array.from(parts, ({ evaluated }) => childMapping(evaluated.template, "Resources")),
      };
    });
  }

  #parts(): AssemblyFile[] {
    return [this.#root, ...this.#fragments.values()];
  }

  async #evaluate(chain: readonly AssemblyFile[], report: Report): Promise<void> {
    const part = chain.at(-1) as AssemblyFile;
    const follow = (entries: readonly JournalEntry[]): Promise<unknown> => this.follow(entries, report, chain);
    part.evaluated = await evaluateFile(part.file, part.evaluated.template, { ...this.context, follow }, report);
  }

  async #include(
    { file, name, place }: Extract<JournalEntry, { kind: "include" }>,
    chain: readonly AssemblyFile[],
    report: Report,
  ): Promise<void> {
    const { directory } = this.context.runtime.context.workspace;
    const identity = (path: string): string => this.#realPath(resolve(directory, path));
    const id = identity(file);
    const repeated = chain.findIndex((part) => identity(part.file) === id);
    if (repeated !== -1) {
      const path = [...chain.slice(repeated).map((part) => part.file), file].join(" -> ");
      throw failure("include-cycle", `Fragments include each other in a cycle: ${path}.`, {
        hint: "Remove one of these calls.",
      });
    }
    if (chain.length > DEEPEST_INCLUDE)
      throw failure("function-limit", `Fragments are nested deeper than the limit of ${DEEPEST_INCLUDE}.`);
    let part = this.#fragments.get(id);
    if (part === undefined) {
      const source = readSource(directory, file);
      part = unevaluated(file, this.context.placeholders.fill(source, readFragment(source, report), report));
      this.#fragments.set(id, part);
      await this.#evaluate([...chain, part], report);
    }
    chain.at(-1)?.included.add(part);
    if (name === undefined) return;
    const first = this.#named.get(name) ?? { part, place };
    this.#named.set(name, first);
    if (first.part === part) return;
    const related = [{ ...first.place, message: "The first is here." }];
    throw failure("collision", `Two fragments are contained as ${name}.`, { related, hint: "Rename one of them." });
  }

  /** A template given as text has no file. */
  #realPath(path: string): string {
    try {
      return realpathSync(path);
    } catch {
      return path;
    }
  }
}

function unevaluated(file: string, template: Mapping): AssemblyFile {
  return { file, evaluated: { template, written: template, computedBy: new Map() }, included: new Set() };
}
