import type { Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { withEntry } from "../../documents/rewrite.js";
import { child, childMapping, type Mapping, type Value } from "../../documents/value.js";
import { ExpansionBudget } from "../budget.js";
import { asLoop, unrollLoops } from "../for-each.js";
import type { PluginResource } from "../plugin-resource.js";
import { rewriteDependencies } from "../references.js";

/** A fragment that `contain` gave a name. */
export interface ContainedFragment {
  readonly name: string;
  readonly place: Place;
  /** The `Resources` of the fragment and of the fragments that it includes, before parsers ran. */
  readonly resources: readonly Mapping[];
}

/** Replaces each contained fragment's name in a `DependsOn` by the IDs of all its expanded resources. */
export function waitForContainers(
  template: Mapping,
  pluginResources: ReadonlyMap<string, PluginResource>,
  containers: readonly ContainedFragment[],
  report: Report,
): Mapping {
  if (containers.length === 0) return template;
  const resources = childMapping(template, "Resources");
  const made = new Map<string, string[]>();
  for (const [id, { name }] of pluginResources) made.set(name, [...(made.get(name) ?? []), id]);

  function membersOf({ name, place, resources: sections }: ContainedFragment): Map<string, Value> {
    if (resources.has(name) || made.has(name)) {
      report.error("collision", `${name} is both a resource and a contained fragment.`, {
        ...place,
        hint: "Rename one of them.",
      });
    }
    const unrolling = {
      isNeeded: ({ items }: { items: unknown }) => items !== undefined,
      budget: new ExpansionBudget(),
      place: () => place,
      report,
    };
    const members = new Map<string, Value>();
    for (const [key, written] of sections.flatMap((section) => [...unrollLoops(section, unrolling)])) {
      if (asLoop(key, written)) {
        report.warn(
          "contain",
          `DependsOn: ${name} cannot wait for ${key}, whose items are known only at deploy time.`,
          place,
        );
      } else for (const id of made.get(key) ?? [key]) members.set(id, resources.get(id) ?? written);
    }
    return members;
  }

  const byName = new Map(
    containers.map((container) => [container.name, { ...container, members: membersOf(container) }]),
  );
  const rewritten = rewriteDependencies(resources, (name, id, dependant) => {
    const { members, place } = byName.get(name) ?? {};
    if (members === undefined) return undefined;
    if (members.has(id)) {
      report.error("contain", `${id} is part of ${name}, so it cannot depend on it.`, {
        ...place,
        hint: "Name the resources that it needs.",
      });
    }
    // CloudFormation refuses to wait for a resource whose condition is false.
    const exists = (member: Value): boolean =>
      [undefined, child(dependant, "Condition")].includes(child(member, "Condition"));
    return [...members].flatMap(([member, body]) => (exists(body) ? [member] : []));
  });
  return withEntry(template, "Resources", rewritten);
}
