import { child, childMapping, isContainer, type Mapping, type Value } from "../../documents/value.js";
import { referencesIn } from "../../templates/references.js";
import type { Pair } from "./model.js";
import { fingerprint } from "./values.js";

/** The parameters, resources, mappings and conditions that a value is built from. */
export function namesUsedBy(value: Value): string[] {
  return [...referencesIn(value).values(), ...mapsAndConditionsIn(value)];
}

function* mapsAndConditionsIn(value: Value): Generator<string> {
  if (!isContainer(value)) return;
  for (const [key, item] of value.entries()) {
    const name = key === "Fn::If" || key === "Fn::FindInMap" ? child(item, 0) : key === "Condition" ? item : undefined;
    if (typeof name === "string") yield name;
    yield* mapsAndConditionsIn(item);
  }
}

/** The names of the parameters that a template is given values for. */
export interface ParameterChanges {
  readonly changed: ReadonlySet<string>;
  /** The parameters that have a value on the new side, so that their defaults do not count. */
  readonly supplied: ReadonlySet<string>;
}

/** The parameters, mappings and conditions of both sides whose values may differ. */
export function changedInputs([before, after]: Pair<Mapping | undefined>, given: ParameterChanges): Set<string> {
  const differing = (section: string, part: (entry: Value, name: string) => Value = (entry) => entry): string[] => {
    const old = childMapping(before, section);
    return [...childMapping(after, section)].flatMap(([name, entry]) =>
      old.has(name) && fingerprint(part(old.get(name) ?? null, name)) !== fingerprint(part(entry, name)) ? [name] : [],
    );
  };
  const meaning = (declared: Value, name: string): Value =>
    (given.supplied.has(name) ? ["Type"] : ["Type", "Default"]).map((key) => child(declared, key) ?? null);
  const changed = new Set([
    ...(before === undefined || after === undefined ? [] : given.changed),
    ...differing("Parameters", meaning),
    ...differing("Mappings"),
    ...differing("Conditions"),
  ]);
  const users = new Map<string, string[]>();
  for (const [name, condition] of childMapping(after, "Conditions"))
    for (const used of namesUsedBy(condition)) if (!users.get(used)?.push(name)) users.set(used, [name]);
  // A set's iterator also visits what is added meanwhile.
  for (const name of changed) for (const user of users.get(name) ?? []) changed.add(user);
  return changed;
}

/** What a nested stack is given by the resource that makes it. */
export function nestedParameterChanges(
  resources: Pair<Value | undefined>,
  inputs: ReadonlySet<string>,
): ParameterChanges {
  const passed = (resource: Value | undefined): Mapping => childMapping(child(resource, "Properties"), "Parameters");
  const [before, after] = [passed(resources[0]), passed(resources[1])];
  const changes = (name: string): boolean =>
    fingerprint(before.get(name)) !== fingerprint(after.get(name)) ||
    namesUsedBy(after.get(name) ?? null).some((used) => inputs.has(used));
  return { changed: new Set([...before.keys(), ...after.keys()].filter(changes)), supplied: new Set(after.keys()) };
}
