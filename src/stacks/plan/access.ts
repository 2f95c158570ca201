import { child, childMapping, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { deployedResources } from "../../templates/deployed-resources.js";
import { accessDiff, globalAccess, grantsAccess } from "../compare/access.js";
import { changedInputs, nestedParameterChanges, type ParameterChanges } from "../compare/inputs.js";
import type { AccessDiff, Pair } from "../compare/model.js";
import { keysOf, parseIfJson, resourceChanges } from "../compare/values.js";
import { STACK_TYPE } from "../events.js";
import { type PreparedTemplate, templateAt } from "../prepared.js";
import type { Secrets } from "../secrets.js";
import type { Existence } from "./conditions.js";
import type { DeployedTemplates } from "./deployed-templates.js";
import { UNREAD } from "./labels.js";
import { TRUNCATED } from "./property-changes.js";
import { type ListedChange, pathOf } from "./read-changes.js";
import { originOf } from "./resource-changes.js";

interface AccessFacts {
  readonly prepared: PreparedTemplate;
  readonly deployed: DeployedTemplates;
  readonly listed: readonly ListedChange[];
  /** Which resources exist before and after, in the top-level template only. */
  readonly existence: Pair<Existence>;
  readonly given: ParameterChanges;
  readonly secrets: Secrets;
}

const NOWHERE = { file: undefined, line: undefined };

/** The grants that a plan gains and loses, compared as `diff` compares them. */
export function accessChanges(facts: AccessFacts): AccessDiff[] {
  const { prepared, deployed, listed, existence } = facts;
  const actions = new Map(listed.map((one) => [pathOf(one), one.change.Action]));
  const compared = new Set<string>();

  function inStack(within: readonly string[], given: ParameterChanges): (AccessDiff | undefined)[] {
    const templates = [deployed.get(within.join("/")), templateAt(prepared, within)?.template] as const;
    const [before, after] = templates.map((one) => deployedResources(one ?? new Map())) as [Mapping, Mapping];
    const prefix = within.map((id) => `${id}/`).join("");
    const inputs = changedInputs(templates, given);
    const isNew = within.length > 0 && (actions.get(within.join("/")) ?? "Add") === "Add";
    const found = keysOf(after, before).flatMap((id) => {
      const [logicalId, action] = [prefix + id, actions.get(prefix + id)];
      // Without the deployed template, only the change set shows which resources change.
      if (templates[0] === undefined && action === undefined && !isNew) return [];
      const isThere = (at: 0 | 1, body: Value | undefined): boolean =>
        action === undefined ? within.length > 0 || existence[at](body) !== false : action !== (at ? "Remove" : "Add");
      const [old, current] = [before.get(id), after.get(id)];
      const bodies = [isThere(0, old) ? old : undefined, isThere(1, current) ? current : undefined] as const;
      if (bodies.every((body) => body === undefined)) return [];
      compared.add(logicalId);
      const type = String(child(bodies[1] ?? bodies[0], "Type") ?? "Fn::ForEach");
      const origin = originOf(prepared, [...within, id]) ?? NOWHERE;
      const own = accessDiff({ logicalId, type, origin }, bodies, resourceChanges(bodies), inputs);
      const path = [...within, id];
      const isAtHand = action === "Remove" ? deployed.has(logicalId) : templateAt(prepared, path) !== undefined;
      const changesInside = isAtHand && (action !== undefined || isNew);
      return [
        // `other` is cleared for an added or removed resource, because the plan already lists all its properties.
        own && bodies.includes(undefined) ? { ...own, other: [] } : own,
        ...(changesInside ? inStack(path, nestedParameterChanges(bodies, inputs)) : []),
      ];
    });
    return [...found, globalAccess(templates, templateAt(prepared, within)?.generated.file, inputs, prefix)];
  }

  const written = inStack([], facts.given);
  const unwritten = listed.filter((one) => !compared.has(pathOf(one)) && one.change.ResourceType !== STACK_TYPE);
  return [...written, ...unwritten.map((one) => fromChangeSet(one, facts))].filter(
    (one): one is AccessDiff => one !== undefined && [one.gained, one.lost, one.follows, one.other].flat().length > 0,
  );
}

/**
 * The access changes of a resource that only the change set defines: a transform makes it, or its template is in S3.
 */
function fromChangeSet(listed: ListedChange, { prepared, secrets }: AccessFacts): AccessDiff | undefined {
  const { change, valued, within } = listed;
  const { Action, ResourceType: type = "", LogicalResourceId: id = "" } = change;
  const definition = (context: string | undefined): Value | undefined => {
    const parsed = context?.includes(TRUNCATED) ? undefined : parseIfJson(context && secrets.mask(context));
    return isMapping(parsed)
      ? new Map<string, Value>([
          ["Type", type],
          ["Properties", childMapping(parsed, "Properties")],
        ])
      : undefined;
  };
  const bodies = [definition(valued?.BeforeContext), definition(valued?.AfterContext)] as const;
  const identity = { logicalId: pathOf(listed), type, origin: originOf(prepared, [...within, id]) ?? NOWHERE };
  if (bodies[Action === "Remove" ? 0 : 1] !== undefined)
    return accessDiff(identity, bodies, resourceChanges(bodies), new Set());
  return grantsAccess(type) ? { ...identity, gained: [], lost: [], follows: [], other: [UNREAD] } : undefined;
}
