import { isExpressionKey } from "../../documents/intrinsics.js";
import { child, isContainer, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";

/** Whether the value is a call or a `!Var`, or a map that a call is merged into. */
export const isExpression = (value: Value | undefined): value is Mapping =>
  isMapping(value) && valueStats(value).expression && [...value.keys()].some(isExpressionKey);

/** The variables that `!Var` reads inside the value, other than the parameters of its own blocks. */
export function* variablesRead(value: Value): Generator<string> {
  for (const [name] of pathsRead(value)) yield name;
}

/** The same variables, each with the whole path that is read. */
export function* pathsRead(value: Value, bound: readonly Value[] = []): Generator<[name: string, path: string]> {
  if (!isContainer(value) || !valueStats(value).expression) return;
  const name = child(value, "Fn::Var");
  const root = typeof name === "string" ? name.replace(/\..*/s, "") : undefined;
  if (root !== undefined && !bound.includes(root)) yield [root, name as string];
  const parameters = child(child(value, "Fn::Block"), "Params");
  const inner = Array.isArray(parameters) ? [...bound, ...parameters] : bound;
  for (const item of value.values()) yield* pathsRead(item, inner);
}

/** Each `!Call` and `!Deferred` inside the value, as its map and its key. */
export function* callsIn(value: Value): Generator<[holder: Mapping, form: "Fn::Call" | "Fn::Deferred"]> {
  if (!isContainer(value) || !valueStats(value).expression) return;
  for (const form of ["Fn::Call", "Fn::Deferred"] as const)
    if (isMapping(value) && value.has(form)) yield [value, form];
  for (const item of value.values()) yield* callsIn(item);
}
