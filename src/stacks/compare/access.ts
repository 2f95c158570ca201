import { groupBy } from "../../documents/group-by.js";
import { childMapping, type Mapping, mapping, type Value } from "../../documents/value.js";
import { namesUsedBy } from "./inputs.js";
import type { AccessDiff, AccessGrant, Change, Pair, ResourceIdentity } from "./model.js";
import { ATTACHMENTS, grantsIn, type RawGrant } from "./policies.js";
import { changesBetween, fingerprint, show } from "./values.js";

const GRANTS_ACCESS = /^AWS::(IAM::|SSO::|KMS::Key$|Serverless::(Function|Connector)$)|(Policy|Permissions?)$/;
const NOT_ACCESS = /(Scaling|Cache|OriginRequest|ResponseHeaders|Lifecycle)Policy$/;
const DIMENSIONS = ["actions", "resources", "principals", "attachedTo"] as const;
// Splitting multiplies a statement's lists. A statement that would give more grants than this is compared whole.
const MAX_GRANTS_PER_STATEMENT = 10_000;
const HARMLESS = /^(Properties\.(Tags|Description|PolicyName)|Metadata|DependsOn|DeletionPolicy|UpdateReplacePolicy)\b/;
// These types have a policy, but most of their properties have nothing to do with access.
const IS_WORKLOAD = /^AWS::(KMS::Key|Serverless::Function)$/;

export const grantsAccess = (type: string): boolean => GRANTS_ACCESS.test(type) && !NOT_ACCESS.test(type);

/** What changes in the access that a resource gives, if anything. `inputs` are the names whose values change. */
export function accessDiff(
  identity: ResourceIdentity,
  bodies: Pair<Value | undefined>,
  changes: readonly Change[],
  inputs: ReadonlySet<string>,
): AccessDiff | undefined {
  if (changes.length === 0 && inputs.size === 0 && bodies.every((body) => body !== undefined)) return undefined;
  const [oldGrants, newGrants] = [grantsIn(bodies[0]), grantsIn(bodies[1])];
  const [before, after] = [singleGrants(oldGrants), singleGrants(newGrants)];
  const only = (here: typeof before, there: typeof before): AccessGrant[] =>
    mergeGrants([...here].flatMap(([key, grant]) => (there.has(key) ? [] : [formatGrant(grant)])));
  const [gained, lost] = [only(after, before), only(before, after)];
  const used = newGrants.flatMap((grant) => [
    ...namesUsedBy(partsOf(grant)),
    ...grant.when.map((name) => name.replace(/^not /, "")),
  ]);
  const follows = [...new Set(used)].filter((name) => inputs.has(name));
  const read = new Set(
    [...oldGrants, ...newGrants].flatMap(({ property, attachedTo }) => [
      property,
      ...(attachedTo?.length ? ATTACHMENTS : []),
    ]),
  );
  // All of a Lambda permission's properties are in its grant. An added or removed resource is described by its grants.
  const isExplained = read.has(undefined) || (bodies.includes(undefined) && read.size > 0);
  const other = (grantsAccess(identity.type) && !isExplained && !IS_WORKLOAD.test(identity.type) ? changes : [])
    .map(({ path }) => path)
    .filter((path) => !HARMLESS.test(path) && !read.has(/^Properties\.(\w+)/.exec(path)?.[1] ?? ""));
  return [gained, lost, follows, other].some(({ length }) => length > 0)
    ? { ...identity, gained, lost, follows, other }
    : undefined;
}

/** SAM's `Globals` can set a permissions boundary for every function. */
export function globalAccess(
  templates: Pair<Mapping | undefined>,
  file: string | undefined,
  inputs: ReadonlySet<string>,
  prefix: string,
): AccessDiff | undefined {
  const asResource = (template: Mapping | undefined): Value =>
    mapping({ Properties: childMapping(template, "Globals") });
  const bodies = [asResource(templates[0]), asResource(templates[1])] as const;
  const identity = { logicalId: `${prefix}Globals`, type: "Globals", origin: { file, line: undefined } };
  return accessDiff(identity, bodies, changesBetween(...bodies), inputs);
}

const partsOf = (grant: RawGrant): Value[] => [
  grant.effect ?? null,
  grant.condition ?? null,
  grant.value ?? null,
  ...DIMENSIONS.map((name) => [...(grant[name] ?? [])]),
];

/** Grants of one action, resource and principal each, so that regrouping statements is no change. */
function singleGrants(grants: readonly RawGrant[]): Map<string, RawGrant> {
  const split = (grant: RawGrant): RawGrant[] =>
    DIMENSIONS.reduce((count, name) => count * (grant[name]?.length || 1), 1) > MAX_GRANTS_PER_STATEMENT
      ? [grant]
      : DIMENSIONS.reduce(
          (all, name) =>
            all.flatMap((one) => (one[name]?.length ? one[name].map((item) => ({ ...one, [name]: [item] })) : [one])),
          [grant],
        );
  const keyOf = (one: RawGrant): string => fingerprint([one.kind, one.property ?? null, [...one.when], partsOf(one)]);
  return new Map(grants.flatMap(split).map((one) => [keyOf(one), one]));
}

function formatGrant(grant: RawGrant): AccessGrant {
  const text = (value: Value | undefined): string | undefined => (value === undefined ? undefined : show(value));
  const { kind, property, effect, condition, value, when } = grant;
  const { actions = [], resources = [], principals = [], attachedTo = [] } = grant;
  return {
    kind,
    property,
    effect: text(effect),
    actions: actions.map(show),
    resources: resources.map(show),
    principals: principals.map(show),
    condition: text(condition),
    value: text(value),
    attachedTo: attachedTo.map(show),
    when,
  };
}

/** Joins grants that differ in one list alone. */
function mergeGrants(grants: AccessGrant[]): AccessGrant[] {
  return DIMENSIONS.reduce((all, name) => {
    // An empty list means that the part is absent, which a longer list would not show.
    const groups = groupBy(all, (one) => JSON.stringify({ ...one, [name]: one[name].length === 0 }));
    return Array.from(groups.values(), (group) => ({ ...group[0], [name]: group.flatMap((one) => one[name]) }));
  }, grants);
}
