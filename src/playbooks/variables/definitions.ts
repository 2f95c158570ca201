import { childMapping, Deferred, isMapping, Sensitive, type Value } from "../../documents/value.js";
import { PUPPET_FACTS, sourceOf } from "../../functions/lookup/fact-names.js";
import { EACH_ITEM, type ReferenceSegment } from "../handlebars/references.js";
import { member } from "../handlebars/values.js";
import { isExpression } from "../language/expressions.js";
import type { Task } from "../language/model.js";
import { isTemplated } from "../language/texts.js";
import type { Layer, Variable } from "./layer.js";
import { UNKNOWN } from "./pending.js";

/** The definitions in some layers, by name. */
export type Definitions = ReadonlyMap<string, readonly Variable[]>;

export function definitionsIn(layers: Iterable<Layer>): Definitions {
  const definitions = new Map<string, Variable[]>();
  for (const layer of layers) {
    for (const [name, variable] of layer) {
      if (!definitions.has(name)) definitions.set(name, []);
      definitions.get(name)?.push(variable);
    }
  }
  return definitions;
}

/** The variables that a task sets, each with the map and key that name it. Undefined if only running it can tell. */
export function assignmentsOf({
  module,
  keys,
  modifiers,
}: Task): [name: string, holder: Value, key: string][] | undefined {
  const assigns = "builtIn" in module ? module.builtIn.assigns : undefined;
  const save = modifiers.get("save");
  if (isTemplated(save) || isExpression(save) || isExpression(keys.get(assigns ?? ""))) return undefined;
  const assigned = childMapping(keys, assigns ?? "");
  const found = Array.from(assigned.keys(), (name): [string, Value, string] => [name, assigned, name]);
  return typeof save === "string" ? [...found, [save, modifiers, "save"]] : found;
}

/** The names that the tasks so far may have set. */
export class AssignedNames {
  readonly #values = new Map<string, Value[]>();
  #hasFacts = false;
  #isAnything = false;

  get names(): string[] {
    return [...this.#values.keys()];
  }

  add(task: Task): void {
    const assignments = assignmentsOf(task);
    for (const [name] of assignments ?? []) this.#values.set(name, [...this.valuesOf(name), resultOf(task)]);
    this.#isAnything ||= assignments === undefined;
    this.#hasFacts ||= task.tag === "facts";
  }

  /** The variable's possible values, from which its keys are known. Empty if no task sets it. */
  valuesOf(name: string): Value[] {
    return this.#isAnything || (this.#hasFacts && isFact(name)) ? [UNKNOWN] : [...new Set(this.#values.get(name))];
  }
}

/** A value with the keys of the task's result. */
export function resultOf({ module }: Task): Value {
  const keys = "builtIn" in module ? module.builtIn.resultKeys : undefined;
  return keys === undefined ? UNKNOWN : new Map(keys.map((key) => [key, null]));
}

export const isFact = (name: string): boolean => sourceOf(name) !== undefined && !PUPPET_FACTS.includes(name);

/** Whether the value's keys are unknown, as with a call or a secret. */
const isOpen = (value: Value): boolean =>
  isExpression(value) || value instanceof Sensitive || value instanceof Deferred;

/** The items of all the values. Undefined unless each value is a list that is not empty. */
export function itemsOf(values: readonly Value[]): Value[] | undefined {
  const areFull = values.length > 0 && values.every((one) => Array.isArray(one) && one.length > 0);
  return areFull ? (values as Value[][]).flat() : undefined;
}

/** The first key of a path that none of the values has, and the keys that they do have there. */
export function missingPart(
  given: readonly Value[],
  keys: readonly ReferenceSegment[],
): { key: string; known: string[] } | undefined {
  let values: readonly Value[] | undefined = given;
  for (const key of keys) {
    if (key === EACH_ITEM) values = itemsOf(values);
    // Lists from several layers are joined, so an index may be valid in the result and in no single list.
    else if (values.some((one) => isOpen(one) || Array.isArray(one))) values = undefined;
    else {
      const found: Value[] = values.flatMap((value) => [member(value, key)].filter((one) => one !== undefined));
      if (found.length === 0) return { key, known: values.flatMap((one) => (isMapping(one) ? [...one.keys()] : [])) };
      values = found;
    }
    if (values === undefined) return undefined;
  }
  return undefined;
}
