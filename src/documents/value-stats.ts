import { asIntrinsic, isExpressionKey } from "./intrinsics.js";
import { Deferred, isContainer, Numeral, type Path, Sensitive, type Value } from "./value.js";

/** How large a value is with its aliases written out, and what it holds at any depth. */
interface ValueStats {
  nodes: number;
  characters: number;
  depth: number;
  sensitive: boolean;
  deferred: boolean;
  intrinsic: boolean;
  /** Whether there is an `Fn::Call`, `Fn::Deferred`, `Fn::Block` or `Fn::Var`. */
  expression: boolean;
}

type Trait = "sensitive" | "deferred" | "intrinsic" | "expression";

// Cached, because values never change and a loop may hand one large value to thousands of calls.
const surveys = new WeakMap<object, ValueStats>();

export function valueStats(value: Value): Readonly<ValueStats> {
  const known = typeof value === "object" && value !== null ? surveys.get(value) : undefined;
  if (known !== undefined) return known;
  const found: ValueStats = {
    nodes: 1,
    characters: typeof value === "string" ? value.length : value instanceof Numeral ? value.text.length : 0,
    depth: 0,
    sensitive: value instanceof Sensitive,
    deferred: value instanceof Deferred,
    intrinsic: asIntrinsic(value) !== undefined,
    expression: false,
  };
  const parts = isContainer(value)
    ? value
    : value instanceof Sensitive
      ? [value.unwrap()]
      : value instanceof Deferred
        ? value.args
        : undefined;
  if (parts === undefined) return found;
  parts.forEach((item: Value, key: string | number) => {
    if (typeof key === "string") {
      found.characters += key.length;
      found.expression ||= isExpressionKey(key);
    }
    add(found, item);
  });
  found.depth++;
  surveys.set(value as object, found);
  return found;
}

function add(total: ValueStats, item: Value): void {
  if (typeof item !== "object" || item === null) {
    total.nodes++;
    if (typeof item === "string") total.characters += item.length;
    return;
  }
  const inner = valueStats(item);
  total.nodes += inner.nodes;
  total.characters += inner.characters;
  total.depth = Math.max(total.depth, inner.depth);
  total.sensitive ||= inner.sensitive;
  total.deferred ||= inner.deferred;
  total.intrinsic ||= inner.intrinsic;
  total.expression ||= inner.expression;
}

/** The path of the first thing that gives `value` this trait. */
export function findTrait(value: Value, trait: Trait): Path | undefined {
  if (!valueStats(value)[trait]) return undefined;
  if (!isContainer(value) || (trait === "intrinsic" && asIntrinsic(value))) return [];
  for (const [key, item] of value.entries()) {
    if (trait === "expression" && typeof key === "string" && isExpressionKey(key)) return [key];
    const rest = findTrait(item, trait);
    if (rest !== undefined) return [key, ...rest];
  }
  return [];
}

export function holdsText(value: Value, text: string): boolean {
  if (value instanceof Sensitive) return holdsText(value.unwrap(), text);
  if (!isContainer(value)) return typeof value === "string" && value.includes(text);
  return [...value.values()].some((item) => holdsText(item, text));
}
