import { child, childMapping } from "../documents/value.js";
import { resourceTypes } from "../templates/for-each.js";
import { type PreparedTemplate, withDescendants } from "./prepared.js";
import { declaredTransforms, macrosIn } from "./transforms.js";

/** Each IAM type that needs a capability, and the property that gives it a name of the user's choosing. */
const IAM_NAMES = new Map([
  ...["AccessKey", "Policy", "UserToGroupAddition", "GroupPolicy", "RolePolicy", "UserPolicy"].map(
    (type) => [type, ""] as const,
  ),
  ...["Group", "InstanceProfile", "ManagedPolicy", "Role", "User"].map((type) => [type, `${type}Name`] as const),
]);

/** The capabilities that the local templates show a need for, nested ones included. */
export function neededCapabilities(prepared: PreparedTemplate): string[] {
  const needed = new Set<string>();
  for (const { template } of withDescendants(prepared)) {
    if (declaredTransforms(template).length + macrosIn(template).length > 0) needed.add("CAPABILITY_AUTO_EXPAND");
    for (const [type, holder, id] of resourceTypes(childMapping(template, "Resources"))) {
      const nameProperty = type.startsWith("AWS::IAM::") ? IAM_NAMES.get(type.slice("AWS::IAM::".length)) : undefined;
      const isNamed =
        nameProperty !== undefined && child(child(holder.get(id), "Properties"), nameProperty) !== undefined;
      if (isNamed) needed.add("CAPABILITY_NAMED_IAM");
      // The SAM transform generates IAM roles for these types.
      const makesRoles = /^AWS::Serverless::(Function|StateMachine|Connector|Application)$/.test(type);
      if (nameProperty !== undefined || makesRoles) needed.add("CAPABILITY_IAM");
    }
  }
  return [...needed].sort();
}

/**
 * The capabilities that CloudFormation's error names. A macro, a module or a remote template can need more than
 * `neededCapabilities` finds.
 */
export function capabilitiesAskedFor(reason: string): string[] {
  return /capabilities/i.test(reason) ? (reason.match(/CAPABILITY_[A-Z_]+/g) ?? []) : [];
}
