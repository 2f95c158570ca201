import { Report } from "../diagnostics/report.js";
import type { SourceText } from "../diagnostics/source-text.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { readDocument } from "../documents/read.js";
import { type Span, spanOf } from "../documents/spans.js";
import { type Container, child, isContainer, type Key, type Value } from "../documents/value.js";
import { asLoop } from "./for-each.js";

/** A loop or a call that a resource came out of. */
export interface Producer {
  readonly kind: "loop" | "function";
  readonly name: string;
}

/** Finds the loops and calls around a resource by reading its file again, since expansion keeps only the position. */
export class Producers {
  readonly #documents = new Map<SourceText, Value>();

  /** Outermost first. `span` must be in a template or a fragment. */
  around({ source, key }: Span): Producer[] {
    const document = this.#documents.get(source) ?? readDocument(source, cloudFormationDialect, new Report());
    this.#documents.set(source, document);
    const resources = child(document, "Resources");
    // A resource that a call generated has no position of its own, and takes that of the section.
    const isMadeUp = isContainer(document) && spanOf(document, "Resources")?.key === key;
    return isMadeUp ? called(child(resources, "Fn::Call")) : [...enclosing(resources, key)];
  }
}

function* enclosing(holder: Value | undefined, offset: number): Generator<Producer> {
  if (!isContainer(holder)) return;
  for (const [key, value] of holder.entries()) {
    const span = spanOf(holder, key);
    if (!covers(holder, key, offset)) continue;
    if (key === "Fn::Call") yield* called(value);
    else if (span?.key === offset && typeof key === "string") return yield* called(child(value, "Fn::Call"));
    else if (asLoop(String(key), value)) yield { kind: "loop", name: String(key) };
    yield* enclosing(value, offset);
  }
}

/** The key that a tag such as `!Call` stands for has no position, though its arguments have. */
function covers(holder: Container, key: Key, offset: number): boolean {
  const span = spanOf(holder, key);
  if (span !== undefined) return span.key <= offset && offset < span.end;
  const value = child(holder, key);
  return isContainer(value) && [...value.keys()].some((inner) => covers(value, inner, offset));
}

function called(call: Value | undefined): Producer[] {
  const name = Array.isArray(call) ? call[0] : call;
  return typeof name === "string" ? [{ kind: "function", name }] : [];
}
