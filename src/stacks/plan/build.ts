import { child, childMapping, type Mapping } from "../../documents/value.js";
import type { Connection } from "../aws/connection.js";
import type { DeployedStack } from "../deployed.js";
import type { ParameterPlan } from "../parameters.js";
import { KNOWN_AT_APPLY } from "../placeholders.js";
import type { Prepared } from "../prepared.js";
import { findCallouts } from "./callouts.js";
import { differences } from "./differences.js";
import type { StackPlan } from "./model.js";
import type { ListedChange } from "./read-changes.js";
import { describeChange } from "./resource-changes.js";

export interface PlanFacts {
  readonly action: StackPlan["action"];
  readonly prepared: Prepared;
  readonly listed: readonly ListedChange[];
  readonly parameters: readonly ParameterPlan[];
  readonly capabilities: readonly string[];
  /** Absent for a stack that is to be created. */
  readonly deployed: { stack: DeployedStack; template: Mapping | undefined } | undefined;
}

export function buildPlan({ target, account, settings }: Connection, facts: PlanFacts): StackPlan {
  const { action, prepared, listed, parameters, capabilities, deployed } = facts;
  const changes = listed.map((change) => describeChange(change, prepared, deployed?.template));
  const knowsOutputs = action !== "none" && (deployed === undefined || deployed.template !== undefined);
  const outputs = [deployed?.template, prepared.template].map((template) => childMapping(template, "Outputs"));
  // With no tags to send, CloudFormation keeps the stack's own.
  const setsTags = action !== "none" && target.tags.size > 0;
  return {
    ...{
      stack: target.stackName,
      account,
      region: settings.region,
      environment: target.environmentName,
      action,
      changes,
    },
    parameters:
      action === "none"
        ? parameters.map((one) => (one.after === KNOWN_AT_APPLY && one.deferred ? one : { ...one, changes: false }))
        : parameters,
    outputs: knowsOutputs ? differences(outputs[0], outputs[1]) : [],
    tags: setsTags ? differences(new Map(deployed?.stack.tags), new Map(target.tags)) : [],
    capabilities,
    callouts: action === "none" ? [] : findCallouts(changes, prepared),
  };
}

/** What creating a stack would do, from its template alone, for when its name is taken by one that failed. */
export function changesOfCreation({ template }: Prepared): ListedChange[] {
  return [...childMapping(template, "Resources")].map(([LogicalResourceId, resource]) => ({
    within: [],
    change: { Action: "Add", LogicalResourceId, ResourceType: String(child(resource, "Type") ?? "Fn::ForEach") },
    valued: undefined,
  }));
}
