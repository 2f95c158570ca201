import { child, childMapping, type Mapping, type Value } from "../../documents/value.js";
import { awaitsOutputs, type ParameterPlan } from "../parameters.js";
import type { Prepared } from "../prepared.js";
import { DATA_TYPES } from "./data-types.js";
import { differences } from "./differences.js";
import { followersOf } from "./followers.js";
import type { ResourceChange } from "./model.js";
import type { ListedChange } from "./read-changes.js";
import { describeChange, topProperty } from "./resource-changes.js";

const listed = (Action: "Add" | "Remove" | "Modify" | "Dynamic", id: string, resource?: Value): ListedChange => ({
  within: [],
  change: { Action, LogicalResourceId: id, ResourceType: String(child(resource, "Type") ?? "Fn::ForEach") },
  valued: undefined,
});

/** What can be told from the templates alone, where CloudFormation cannot make a change set yet. */
export function changesBetween(deployed: Mapping | undefined, { template }: Prepared): ListedChange[] {
  const [before, after] = [childMapping(deployed, "Resources"), childMapping(template, "Resources")];
  return [
    ...[...after].flatMap(([id, resource]) => {
      if (!before.has(id)) return listed("Add", id, resource);
      return differences(before.get(id), resource).length > 0 ? listed("Dynamic", id, resource) : [];
    }),
    ...[...before].flatMap(([id, resource]) => (after.has(id) ? [] : listed("Remove", id, resource))),
  ];
}

/** `changes`, and as uncertain whatever is built from the parameters in `open`. */
export function withFollowers(
  changes: readonly ResourceChange[],
  open: readonly ParameterPlan[],
  prepared: Prepared,
): ResourceChange[] {
  const causes = new Map(open.map((one) => [one.name, awaitsOutputs(one) ? one.outputs?.join(", ") : one.name]));
  const byId = new Map(changes.map((change) => [change.logicalId, change]));
  for (const [id, parts] of followersOf(prepared.template, [...causes.keys()]).resources) {
    const resource = childMapping(prepared.template, "Resources").get(id);
    const known = byId.get(id) ?? describeChange(listed("Modify", id, resource), prepared, undefined);
    const covered = new Set(known.properties.map(({ path }) => topProperty(path)));
    const added = [...parts]
      .filter(([path]) => !covered.has(path))
      .map(([path, cause]) => ({ path, after: `(follows ${causes.get(cause)})` }));
    const isCertain = known.action === "replace" && !known.uncertain;
    const risksData = (known.action === "change" && DATA_TYPES.has(known.type)) || undefined;
    byId.set(id, { ...known, uncertain: !isCertain, risksData, properties: [...known.properties, ...added] });
  }
  return [...byId.values()];
}
