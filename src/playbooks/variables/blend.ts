import { isMapping, type Path, Sensitive, type Value } from "../../documents/value.js";

/** One definition of a variable, with its calls made. */
interface EvaluatedDefinition {
  readonly value: Value;
  readonly replaces?: readonly Path[] | undefined;
}

/** The value that a variable's definitions give together. They go from the lowest precedence to the highest. */
export function blended(definitions: readonly EvaluatedDefinition[]): Value {
  return definitions.reduce<Value>((lower, { value, replaces = [] }) => blend(lower, value, replaces), null);
}

/** Maps merge deeply, lists concatenate, null leaves a map alone, and anything else replaces. */
function blend(lower: Value, higher: Value, replaces: readonly Path[]): Value {
  if (lower === null || replaces.some((path) => path.length === 0)) return higher;
  if (higher instanceof Sensitive || lower instanceof Sensitive) {
    const [low, high] = [lower, higher].map((one) => (one instanceof Sensitive ? one.unwrap() : one));
    const both = blend(low as Value, high as Value, replaces);
    return both === high ? higher : new Sensitive(both);
  }
  if (Array.isArray(lower) && Array.isArray(higher)) return [...lower, ...higher];
  if (!isMapping(lower)) return higher;
  if (!isMapping(higher)) return higher ?? lower;
  const both = new Map(lower);
  for (const [key, value] of higher) {
    const inside = replaces.filter(([first]) => first === key).map((path) => path.slice(1));
    both.set(key, blend(lower.get(key) ?? null, value, inside));
  }
  return both;
}
