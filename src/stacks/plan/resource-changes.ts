import type { ResourceChange as RawChange, ResourceChangeDetail } from "@aws-sdk/client-cloudformation";
import { MASK } from "../../documents/secret-mask.js";
import { child, childMapping, formatPath, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { holderOf, locateResource, type Prepared } from "../prepared.js";
import { usesSecret } from "../secrets.js";
import { DATA_TYPES } from "./data-types.js";
import { differences, parseChangeSetValue } from "./differences.js";
import type { Origin, ResourceChange, ValueChange } from "./model.js";
import type { ListedChange } from "./read-changes.js";

const NOT_KNOWN = "{{changeSet:KNOWN_AFTER_APPLY}}";
const KNOWN_LATER = "(known after apply)";

const ACTIONS: Record<string, ResourceChange["action"]> = { Add: "add", Remove: "remove", Import: "import" };

/** `deployed` is the root stack's current template, if it could be read. */
export function describeChange(
  { within, change, valued }: ListedChange,
  prepared: Prepared,
  deployed: Mapping | undefined,
): ResourceChange {
  const { LogicalResourceId: id = "", ResourceType: type = "", Action = "", Replacement, PolicyAction = "" } = change;
  const isReplaced = Replacement === "True" || Replacement === "Conditional";
  const action = ACTIONS[Action] ?? (isReplaced ? "replace" : "change");
  const templates = { before: within.length === 0 ? deployed : undefined, after: holderOf(prepared, within)?.template };
  const isLeaving = action === "remove" || action === "replace";
  const oldResource = PolicyAction.endsWith("Retain")
    ? "retained"
    : PolicyAction.endsWith("Snapshot")
      ? "snapshot"
      : undefined;
  return {
    action,
    logicalId: [...within, id].join("/"),
    type,
    physicalId: change.PhysicalResourceId,
    // Values passed between nested stacks are not evaluated, which shows changes that will not happen.
    uncertain: Action === "Dynamic" || Replacement === "Conditional" || (within.length > 0 && Action === "Modify"),
    destroysData: isLeaving && DATA_TYPES.has(type),
    oldResource: isLeaving ? oldResource : undefined,
    origin: originOf(prepared, [...within, id]),
    properties: propertyChanges(change, valued, templates),
  };
}

function originOf(prepared: Prepared, ids: readonly string[]): Origin | undefined {
  const located = locateResource(prepared, ids);
  if (located === undefined) return undefined;
  const { place, maker } = located;
  const { label: plugin = "", version } = maker?.type.plugin ?? {};
  const pluginResource = maker && { name: maker.name, type: String(maker.body.get("Type")), plugin, version };
  return { file: place.file, line: place.line, pluginResource };
}

interface Templates {
  readonly before: Mapping | undefined;
  readonly after: Mapping | undefined;
}

/** The service's own values where it gives them, and else the difference between the two templates. */
function propertyChanges(change: RawChange, valued: RawChange | undefined, templates: Templates): ValueChange[] {
  const { LogicalResourceId: id = "", Action, Details = [] } = change;
  const written = (template: Mapping | undefined): Value | undefined => child(template?.get("Resources"), id);
  if (Action === "Add" || Action === "Import")
    return differences(new Map(), childMapping(written(templates.after), "Properties"));
  if (Action === "Remove") return differences(childMapping(written(templates.before), "Properties"), new Map());
  const isSecret = (path: string[]): boolean =>
    Object.values(templates).some((template) => usesSecret(template, ["Resources", id, ...path]));
  const given = (valued?.Details ?? []).flatMap((detail) => givenValues(detail, isSecret));
  const [before, after] = [written(templates.before), written(templates.after)];
  const compared =
    before === undefined || after === undefined ? [] : differences(withProperties(before), withProperties(after));
  const named = Details.map(
    ({ Target, CausingEntity }): ValueChange => ({
      path: Target?.Name ?? Target?.Attribute ?? "",
      after: CausingEntity ? `(follows ${CausingEntity})` : "(changed)",
    }),
  );
  const forcing = new Set(
    [...Details, ...(valued?.Details ?? [])]
      .filter(({ Target }) => (Target?.RequiresRecreation ?? "Never") !== "Never")
      .map(({ Target }) => Target?.Name),
  );
  const changes = new Map<string, ValueChange>();
  for (const layer of [given, compared.map(withoutPropertiesPrefix), named]) {
    const covered = new Set([...changes.keys()].map(topProperty));
    for (const one of layer) {
      if (covered.has(topProperty(one.path)) || changes.has(one.path) || one.path === "") continue;
      changes.set(one.path, { ...one, forcesReplacement: forcing.has(topProperty(one.path)) || undefined });
    }
  }
  return [...changes.values()];
}

function givenValues({ Target = {} }: ResourceChangeDetail, isSecret: (path: string[]) => boolean): ValueChange[] {
  const { Path, Attribute = "", Name, BeforeValue, AfterValue } = Target;
  if (BeforeValue === undefined && AfterValue === undefined) return [];
  const parts = Path?.split("/").slice(1) ?? (Name === undefined ? [Attribute] : [Attribute, Name]);
  const path = parts.map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const changes = isSecret(parts)
    ? [{ path: formatPath(path), before: BeforeValue && MASK, after: AfterValue && MASK }]
    : differences(parseChangeSetValue(BeforeValue), parseChangeSetValue(AfterValue), path);
  return changes.map((one) =>
    withoutPropertiesPrefix({ ...one, after: one.after?.replaceAll(NOT_KNOWN, KNOWN_LATER) }),
  );
}

const withProperties = (resource: Value): Value =>
  new Map<string, Value>([["Properties", new Map()], ...(isMapping(resource) ? resource : [])]);

const withoutPropertiesPrefix = (change: ValueChange): ValueChange => ({
  ...change,
  path: change.path.replace(/^Properties\./, ""),
});

export const topProperty = (path: string): string => path.split(/[.[]/, 1)[0] as string;
