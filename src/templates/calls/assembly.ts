import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { failure, type Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { readSource } from "../../documents/files.js";
import { childMapping, type Mapping } from "../../documents/value.js";
import type { Entry } from "../../functions/journal.js";
import type { Provenance } from "../generated-template.js";
import type { Container } from "./containers.js";
import { type EvaluatedFile, type Evaluating, evaluateFile } from "./evaluate-file.js";
import { mergeFragments, readFragment } from "./fragments.js";

interface Part {
  readonly file: string;
  evaluated: EvaluatedFile;
  /** The fragments that it names. */
  readonly included: Set<Part>;
}

const DEEPEST_INCLUDE = 100;

/** A template and the fragments that it includes, each evaluated once. */
export class Assembly {
  noop: Place | undefined;
  readonly #root: Part;
  /** By real path, in the order in which they were first named. */
  readonly #fragments = new Map<string, Part>();
  readonly #named = new Map<string, { part: Part; place: Place }>();

  constructor(
    file: string,
    filled: Mapping,
    private readonly evaluating: Evaluating,
  ) {
    this.#root = unevaluated(file, filled);
    evaluating.parameters.declare(childMapping(filled, "Parameters"));
  }

  evaluateRoot(report: Report): Promise<void> {
    return this.#evaluate([this.#root], report);
  }

  /** Acts on what calls in the last of `chain` did. True if that brought in a new fragment. */
  async follow(entries: readonly Entry[], report: Report, chain: readonly Part[] = [this.#root]): Promise<boolean> {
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

  containers(): Container[] {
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

  #parts(): Part[] {
    return [this.#root, ...this.#fragments.values()];
  }

  async #evaluate(chain: readonly Part[], report: Report): Promise<void> {
    const part = chain.at(-1) as Part;
    const follow = (entries: readonly Entry[]): Promise<unknown> => this.follow(entries, report, chain);
    part.evaluated = await evaluateFile(part.file, part.evaluated.template, { ...this.evaluating, follow }, report);
  }

  async #include(
    { file, name, place }: Extract<Entry, { kind: "include" }>,
    chain: readonly Part[],
    report: Report,
  ): Promise<void> {
    const { directory } = this.evaluating.engine.surroundings.workspace;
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
      part = unevaluated(file, this.evaluating.placeholders.fill(source, readFragment(source, report), report));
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

function unevaluated(file: string, template: Mapping): Part {
  return { file, evaluated: { template, written: template, computedBy: new Map() }, included: new Set() };
}
