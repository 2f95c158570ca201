import type { Place } from "../diagnostics/diagnostic.js";
import type { SourceText } from "../diagnostics/source-text.js";
import {
  type Container,
  child,
  isContainer,
  type Key,
  type Path,
  type Scalar,
  scalarText,
  type Value,
} from "./value.js";

/** Where one entry of a map or list was written, as offsets. */
export interface Span {
  readonly source: SourceText;
  readonly key: number;
  readonly start: number;
  readonly end: number;
}

// Kept beside the values, so that code which does not report errors sees plain maps and lists.
const spans = new WeakMap<Container, Map<Key, Span>>();

export function recordSpans(container: Container, entries: Map<Key, Span>): void {
  spans.set(container, entries);
}

export function spanOf(container: Container, key: Key): Span | undefined {
  return spans.get(container)?.get(key);
}

/** Gives a rebuilt container the positions of the one it came from. `renamed` maps old keys to new. */
export function inheritSpans<T extends Container>(rebuilt: T, original: Container, renamed?: Map<Key, Key>): T {
  const entries = spans.get(original);
  if (entries === undefined) return rebuilt;
  spans.set(rebuilt, renamed?.size ? new Map([...entries].map(([key, at]) => [renamed.get(key) ?? key, at])) : entries);
  return rebuilt;
}

/** The place of the entry at `path`, or of its closest written ancestor. Empty if none was written in a file. */
export function placeOf(root: Value | undefined, path: Path, part: "key" | "value" = "key"): Place {
  let found: Span | undefined;
  let offset = 0;
  let value = root;
  for (const [depth, key] of path.entries()) {
    const span = isContainer(value) ? spanOf(value, key) : undefined;
    value = child(value, key);
    if (span === undefined) continue;
    found = span;
    offset = part === "value" && depth === path.length - 1 && !isContainer(value) ? span.start : span.key;
  }
  return found?.source.placeAt(offset) ?? {};
}

/** A scalar entry as its author spelt it, so that `NO` stays `NO` and does not become `false`. */
export function spelledText(container: Container, key: Key): string {
  const value = child(container, key) as Scalar;
  const span = typeof value === "boolean" ? spanOf(container, key) : undefined;
  return span === undefined ? scalarText(value ?? "") : span.source.text.slice(span.start, span.end);
}

/**
 * Where each offset of an entry's text is. Quotes, escapes and indentation shift offsets, so the line is looked for in
 * the source.
 */
export function locateIn(container: Container, key: Key, text: string): (offset: number) => Place {
  return (offset): Place => {
    const span = spanOf(container, key);
    if (span === undefined) return {};
    const lineStart = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
    const [line = ""] = text.slice(lineStart).split("\n", 1);
    const found = span.source.text.slice(0, span.end).indexOf(line, span.start + lineStart);
    return span.source.placeAt(found === -1 ? span.start : found + offset - lineStart);
  };
}
