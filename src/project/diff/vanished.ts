import { groupBy } from "../../documents/group-by.js";
import { child, childMapping, type Value } from "../../documents/value.js";
import type { Pair } from "../../stacks/compare/model.js";
import { fingerprint } from "../../stacks/compare/values.js";
import { DATA_TYPES } from "../../stacks/plan/data-types.js";
import type { GeneratedTemplate } from "../../templates/generate.js";
import type { RemovedResource } from "./model.js";
import { resourcesOf, typeOf } from "./resources.js";

const RETENTION_BY_POLICY = new Map<Value | undefined, RemovedResource["oldResource"]>([
  ["Retain", "retained"],
  ["RetainExceptOnCreate", "retained"],
  ["Snapshot", "snapshot"],
]);

/** The resources whose logical ID is removed or changes type. `prefix` is the path of their nested stack. */
export function findVanished([before, after]: Pair<GeneratedTemplate | undefined>, prefix: string): RemovedResource[] {
  if (before === undefined) return [];
  const renames = after === undefined ? new Map<string, string>() : guessRenames(before, after);
  return [...resourcesOf(before)].flatMap(([id, resource]): RemovedResource[] => {
    const [type, successor] = [typeOf(resource), resourcesOf(after).get(id)];
    if (successor !== undefined && typeOf(successor) === type) return [];
    const oldResource = RETENTION_BY_POLICY.get(child(resource, "DeletionPolicy"));
    const common = { logicalId: prefix + id, type, holdsData: DATA_TYPES.has(type), oldResource };
    if (successor !== undefined) {
      const hint = "CloudFormation does not change a resource's type. The new one needs a logical ID of its own.";
      return [{ ...common, newType: typeOf(successor), hint }];
    }
    const to = renames.get(id);
    return [
      to === undefined || !after ? common : { ...common, renamedTo: prefix + to, hint: howToKeep(id, to, after) },
    ];
  });
}

/** Pairs a removed logical ID with an added one of the same type, if no other resource is equally similar. */
function guessRenames(before: GeneratedTemplate, after: GeneratedTemplate): Map<string, string> {
  const onlyIn = (here: GeneratedTemplate, there: GeneratedTemplate): Set<string> =>
    new Set([...resourcesOf(here).keys()].filter((id) => !resourcesOf(there).has(id)));
  const [gone, come] = [onlyIn(before, after), onlyIn(after, before)];
  const properties = (side: GeneratedTemplate, id: string): Value =>
    childMapping(resourcesOf(side).get(id), "Properties");
  const traits: ((side: GeneratedTemplate, id: string) => Value)[] = [
    properties,
    (side, id) => side.pluginResources.get(id)?.name ?? null,
    // A renamed plugin resource changes the start of each ID, and leaves the rest.
    (side, id) => id.replace(side.pluginResources.get(id)?.name ?? id, ""),
    () => null,
  ];
  const renames = new Map<string, string>();
  for (const trait of traits) {
    const grouped = (side: GeneratedTemplate, ids: Set<string>): Map<string, [string, ...string[]]> =>
      groupBy(ids, (id) => fingerprint([typeOf(resourcesOf(side).get(id)), trait(side, id)]));
    const candidates = grouped(after, come);
    for (const [key, ids] of grouped(before, gone)) {
      const matches = candidates.get(key);
      if (ids.length > 1 || matches?.length !== 1) continue;
      renames.set(ids[0], matches[0]);
      gone.delete(ids[0]);
      come.delete(matches[0]);
    }
  }
  return renames;
}

function howToKeep(oldId: string, newId: string, after: GeneratedTemplate): string {
  const pluginResource = after.pluginResources.get(newId);
  if (pluginResource === undefined) return `To keep it, name it ${oldId} again.`;
  const generated = [...childMapping(pluginResource.body, "LogicalIds")].find(([, to]) => to === newId)?.[0] ?? newId;
  return `To keep it, give ${pluginResource.name} LogicalIds: { ${generated}: ${oldId} }`;
}
