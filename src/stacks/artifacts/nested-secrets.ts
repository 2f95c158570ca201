import { withEntry, withValueAt } from "../../documents/rewrite.js";
import { child, childMapping, type Mapping, mapping, type Path, type Value } from "../../documents/value.js";
import { referencesIn } from "../../templates/references.js";
import { withSection } from "../../templates/sections.js";
import type { Prepared } from "../prepared.js";

/** The child's parameters that a nested stack's `Properties` build from one of the parent's `secrets`. */
export function fedWithSecrets(properties: Value | undefined, secrets: ReadonlySet<string>): string[] {
  return [...childMapping(properties, "Parameters")].flatMap(([name, value]) =>
    [...referencesIn(value).values()].some((used) => secrets.has(used)) ? [name] : [],
  );
}

/** Only the outermost stack is sent values, so a parent declares its child's deferred parameters and passes them down. */
export function passDeferredsDown(parent: Mapping, propertiesPath: Path, nested: Prepared): Mapping {
  if (nested.parameters.size === 0) return parent;
  const properties = propertiesPath.reduce<Value | undefined>(child, parent) as Mapping;
  let [declared, passed] = [childMapping(parent, "Parameters"), childMapping(properties, "Parameters")];
  for (const name of nested.parameters.keys()) {
    declared = withEntry(declared, name, childMapping(nested.template, "Parameters").get(name));
    passed = withEntry(passed, name, mapping({ Ref: name }));
  }
  return withSection(
    withValueAt(parent, propertiesPath, withEntry(properties, "Parameters", passed)) as Mapping,
    "Parameters",
    declared,
  );
}
