import { rewriteEntries } from "../../documents/rewrite.js";
import { locateIn, spanOf, spelledText } from "../../documents/spans.js";
import { type Container, child, isContainer, type Key, type Value } from "../../documents/value.js";
import { type Condition, type Locate, parseCondition, parseTemplate, type Template } from "../handlebars/index.js";

function parsedOnce<T>(parse: (text: string, locate: Locate) => T): (container: Container, key: Key) => T {
  const parsed = new WeakMap<Container, Map<Key, T>>();
  return (container, key) => {
    const entries = parsed.get(container) ?? new Map<Key, T>();
    parsed.set(container, entries);
    if (!entries.has(key)) {
      const text = spelledText(container, key);
      entries.set(key, parse(text, locateIn(container, key, text)));
    }
    return entries.get(key) as T;
  };
}

export const templateAt: (container: Container, key: Key) => Template = parsedOnce(parseTemplate);
export const conditionAt: (container: Container, key: Key) => Condition = parsedOnce(parseCondition);

export const isTemplated = (value: Value | undefined): value is string =>
  typeof value === "string" && value.includes("{{");

/** The positions of the templates at or under an entry. The name of a function or a variable is never a template. */
export function* templatedEntries(container: Container, key: Key): Generator<[Container, Key]> {
  const value = child(container, key);
  if (key === "Fn::Var") return;
  const isCall = key === "Fn::Call" || key === "Fn::Deferred";
  if (isTemplated(value) && !isCall) yield [container, key];
  if (!isContainer(value)) return;
  for (const inner of value.keys()) if (!isCall || inner !== 0) yield* templatedEntries(value, inner);
}

/** Jet reads a task's scalars as the text that was written, less the line end that `|` or `>` leaves. */
export function asSourceText(container: Container, key: Key): Value {
  const value = child(container, key) ?? null;
  if (typeof value === "boolean") return spelledText(container, key);
  const span = spanOf(container, key);
  if (typeof value === "string") return /[|>]/.test(span?.source.text[span.start] ?? "") ? value.trimEnd() : value;
  if (!isContainer(value) || key === "Fn::Call" || key === "Fn::Deferred") return value;
  return rewriteEntries(value, (_, inner) => asSourceText(value, inner));
}

/** Whether the value is one `{{ … }}` and nothing else. Such a key can stand for a whole list or map. */
export const isOneTag = (value: Value | undefined): boolean =>
  isTemplated(value) && /^\{\{(?!.*\{\{).*\}\}$/s.test(value.trim());
