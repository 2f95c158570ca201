import { childMapping, type Mapping } from "../../documents/value.js";
import type { Connection } from "../aws/connection.js";
import type { DeployedStack } from "../deployed.js";
import { awaitsOutputs, type ParameterPlan } from "../parameters.js";
import { KNOWN_AT_APPLY } from "../placeholders.js";
import type { Prepared } from "../prepared.js";
import { findCallouts } from "./callouts.js";
import { differences } from "./differences.js";
import { withFollowers } from "./foresight.js";
import type { StackPlan } from "./model.js";
import type { ListedChange } from "./read-changes.js";
import { describeChange } from "./resource-changes.js";

export interface PlanFacts {
  readonly action: StackPlan["action"];
  /** It was worked out from the templates, as no change set could be made. */
  readonly isForeseen?: boolean;
  readonly prepared: Prepared;
  readonly listed: readonly ListedChange[];
  readonly parameters: readonly ParameterPlan[];
  readonly capabilities: readonly string[];
  /** Absent for a stack that is to be created. */
  readonly deployed: { stack: DeployedStack; template: Mapping | undefined } | undefined;
}

export function buildPlan({ target, account, settings }: Connection, facts: PlanFacts): StackPlan {
  const { prepared, listed, parameters, capabilities, deployed, isForeseen } = facts;
  const waits = parameters.some(awaitsOutputs);
  const action = waits && facts.action === "none" ? "update" : facts.action;
  // With no change set, nothing has said what a parameter's new value reaches.
  const open = parameters.filter((one) => awaitsOutputs(one) || (isForeseen && deployed && one.changes !== false));
  const described = listed.map((change) => describeChange(change, prepared, deployed?.template));
  const changes = withFollowers(described, open, prepared);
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
      uncertain: waits || (isForeseen && action !== "recreate") || undefined,
      changes,
    },
    parameters:
      facts.action === "none"
        ? parameters.map((one) =>
            one.after === KNOWN_AT_APPLY && (one.deferred || one.unknown) ? one : { ...one, changes: false },
          )
        : parameters,
    outputs: knowsOutputs ? differences(outputs[0], outputs[1]) : [],
    tags: setsTags ? differences(new Map(deployed?.stack.tags), new Map(target.tags)) : [],
    capabilities,
    callouts: action === "none" ? [] : findCallouts(changes, prepared),
  };
}
