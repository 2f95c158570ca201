import { childMapping, Deferred, isMapping, Sensitive, type Value } from "../../documents/value.js";
import { member } from "../handlebars/values.js";
import { isExpression } from "../language/expressions.js";
import type { Task } from "../language/model.js";
import { isTemplated } from "../language/texts.js";
import type { Layer, Variable } from "./layer.js";

const FACT = /^(jet_os_\w+|jet_arch|facter|ohai)$/;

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
export class Assigned {
  readonly names = new Set<string>();
  #hasFacts = false;
  #isAnything = false;

  add(task: Task): void {
    const assignments = assignmentsOf(task);
    for (const [name] of assignments ?? []) this.names.add(name);
    this.#isAnything ||= assignments === undefined;
    this.#hasFacts ||= task.tag === "facts";
  }

  mayHave(name: string): boolean {
    return this.#isAnything || this.names.has(name) || (this.#hasFacts && FACT.test(name));
  }
}

export const isFact = (name: string): boolean => FACT.test(name);

/** Lists are joined, and a call or a secret could hold anything. */
const isOpen = (value: Value): boolean =>
  Array.isArray(value) || isExpression(value) || value instanceof Sensitive || value instanceof Deferred;

/** Where a path gives out in every one of a variable's definitions, and the keys that are there. */
export function missingPart(
  definitions: readonly Variable[],
  keys: readonly string[],
): { key: string; known: string[] } | undefined {
  let values = definitions.map(({ value }) => value);
  for (const key of keys) {
    if (values.some(isOpen)) return undefined;
    const found = values.flatMap((value) => [member(value, key)].filter((one) => one !== undefined));
    if (found.length === 0)
      return { key, known: values.flatMap((value) => (isMapping(value) ? [...value.keys()] : [])) };
    values = found;
  }
  return undefined;
}
