import type { Report } from "../diagnostics/report.js";
import { asIntrinsic } from "../documents/intrinsics.js";
import { rewriteEntries, withEntry } from "../documents/rewrite.js";
import { child, childMapping, isMapping, type Mapping, mapping, sameValue, type Value } from "../documents/value.js";
import type { Expansion } from "./expansion.js";
import { asLoop } from "./for-each.js";
import { mergePatch } from "./overrides.js";
import { HANDLED_KEYS } from "./plugin-resource.js";
import { dependenciesOf, withDependencies } from "./references.js";

const SNAPSHOT_TYPES = new Set<Value | undefined>([
  "AWS::DocDB::DBCluster",
  "AWS::EC2::Volume",
  "AWS::ElastiCache::CacheCluster",
  "AWS::ElastiCache::ReplicationGroup",
  "AWS::Neptune::DBCluster",
  "AWS::RDS::DBCluster",
  "AWS::RDS::DBInstance",
  "AWS::Redshift::Cluster",
]);

const POLICIES = ["DeletionPolicy", "UpdateReplacePolicy"];

/** Copies a plugin resource's attributes to the resources that it generated. `body` has its references resolved. */
export function inheritAttributes(expansion: Expansion, sections: Mapping, body: Mapping, report: Report): Mapping {
  if (![...body.keys()].some((key) => key !== "Type" && key !== "Properties")) return sections;
  const { resource } = expansion;
  const target = expansion.aliases.get(resource.name)?.target;
  const forwarded = new Map([...body].filter(([key, value]) => !HANDLED_KEYS.includes(key) && value !== null));
  for (const key of target === undefined ? forwarded.keys() : []) {
    // Validation reads cfn-lint's settings from the plugin resource itself.
    if (key === "Metadata" && [...childMapping(body, key).keys()].join() === "cfn-lint") continue;
    const message = `${resource.label}: ${key} has nowhere to go, as it generates no resource called ${resource.name}.`;
    report.error("plugin-resource", message, { ...resource.place([key]), hint: "Set it through Overrides." });
  }
  const generated = childMapping(sections, "Resources");
  for (const policy of POLICIES) {
    if (body.get(policy) !== "Snapshot" || [...generated.values()].some(takesSnapshots)) continue;
    const message = `${resource.label}: nothing that it generates supports ${policy}: Snapshot.`;
    report.warn("no-snapshot", message, { ...resource.place([policy], "value"), hint: "To keep data, use Retain." });
  }
  const resources = rewriteEntries(generated, (item, id) => {
    const inherited = withPolicies(withOuterDependencies(item as Mapping, id as string, body), body);
    return id === target ? mergePatch(inherited, forwarded) : inherited;
  });
  const updated = resources === generated ? sections : withEntry(sections, "Resources", resources);
  const condition = body.get("Condition");
  return typeof condition === "string" ? withCondition(updated, condition) : updated;
}

function takesSnapshots(resource: Value): boolean {
  return SNAPSHOT_TYPES.has(child(resource, "Type"));
}

function withOuterDependencies(resource: Mapping, id: string, body: Mapping): Mapping {
  const outer = dependenciesOf(body).filter((name) => name !== id);
  if (outer.length === 0) return resource;
  const asList = [resource, body].some((holder) => Array.isArray(holder.get("DependsOn")));
  return withDependencies(resource, [...dependenciesOf(resource), ...outer], asList);
}

function withPolicies(resource: Mapping, body: Mapping): Mapping {
  return POLICIES.reduce((updated, key) => {
    const policy = body.get(key) ?? null;
    if (policy === null || (policy === "Snapshot" && !takesSnapshots(resource))) return updated;
    return withEntry(updated, key, takesSnapshots(resource) ? policy : withoutSnapshot(policy, resource.get(key)));
  }, resource);
}

/** In the branches of an `Fn::If`, replaces `Snapshot` with the resource's own policy. */
function withoutSnapshot(policy: Value, own: Value | undefined): Value {
  if (policy === "Snapshot") return own ?? "Delete";
  const [name, branches] = asIntrinsic(policy) ?? [];
  if (name !== "Fn::If" || !Array.isArray(branches)) return policy;
  return mapping({ [name]: branches.map((branch, at) => (at === 0 ? branch : withoutSnapshot(branch, own))) });
}

function withCondition(sections: Mapping, outer: string): Mapping {
  const conditions = new Map(childMapping(sections, "Conditions"));

  function join(inner: Value | undefined): string {
    if (typeof inner !== "string" || inner === outer) return outer;
    const both = mapping({ "Fn::And": [mapping({ Condition: outer }), mapping({ Condition: inner })] });
    let name = `${outer}And${inner}`;
    while (conditions.has(name) && !sameValue(conditions.get(name), both)) name += "Joined";
    conditions.set(name, both);
    return name;
  }

  function apply(entries: Mapping): Mapping {
    return rewriteEntries(entries, (entry, key) => {
      const loop = asLoop(key as string, entry);
      if (loop !== undefined) return (entry as Value[]).with(2, apply(loop.body));
      return isMapping(entry) && key !== "Fn::Transform"
        ? withEntry(entry, "Condition", join(entry.get("Condition")))
        : entry;
    });
  }

  const updated = rewriteEntries(sections, (section, name) =>
    name === "Resources" || name === "Outputs" ? apply(section as Mapping) : section,
  );
  return conditions.size === 0 ? updated : withEntry(updated, "Conditions", conditions);
}
