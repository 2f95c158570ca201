import { Report } from "../diagnostics/report.js";
import type { SourceText } from "../diagnostics/source-text.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { readDocument } from "../documents/read.js";
import { type Span, spanOf } from "../documents/spans.js";
import { child, isContainer, type Value } from "../documents/value.js";
import { asLoop } from "./for-each.js";

/** A loop or a call that a resource came out of. */
export interface Producer {
  readonly kind: "loop" | "function";
  readonly name: string;
}

/** Expansion keeps only a resource's position, so what stood around it is found by reading its file again. */
export class Producers {
  readonly #sections = new Map<SourceText, Value | undefined>();

  /** Outermost first. `span` must be in a template or a fragment. */
  around({ source, key }: Span): Producer[] {
    if (!this.#sections.has(source))
      this.#sections.set(source, child(readDocument(source, cloudFormationDialect, new Report()), "Resources"));
    return [...enclosing(this.#sections.get(source), key)];
  }
}

function* enclosing(holder: Value | undefined, offset: number): Generator<Producer> {
  if (!isContainer(holder)) return;
  for (const [key, value] of holder.entries()) {
    const span = spanOf(holder, key);
    if (span !== undefined && (offset < span.key || offset >= span.end)) continue;
    if (key === "Fn::Call") yield* called(value);
    else if (span?.key === offset && typeof key === "string") return yield* called(child(value, "Fn::Call"));
    else if (asLoop(String(key), value)) yield { kind: "loop", name: String(key) };
    yield* enclosing(value, offset);
  }
}

function called(call: Value | undefined): Producer[] {
  const name = Array.isArray(call) ? call[0] : call;
  return typeof name === "string" ? [{ kind: "function", name }] : [];
}
