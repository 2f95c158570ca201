import { child, childMapping, type Mapping } from "../../documents/value.js";
import { referencesIn } from "../../templates/references.js";
import { differences } from "./differences.js";
import { followersOf, mentionsIn } from "./followers.js";
import type { StackPlan } from "./model.js";

const SHARED_SECTIONS = ["Mappings", "Conditions", "Transform"];

/** Tells whether an output is sure to keep its deployed value when the plan is carried out. */
export function keepsOutput(
  plan: StackPlan,
  template: Mapping,
  deployed: Mapping | undefined,
): (name: string) => boolean {
  if (plan.action === "none") return () => true;
  const differs = (section: string): boolean => differences(deployed?.get(section), template.get(section)).length > 0;
  // A transform makes resources whose names the template does not have.
  if (deployed === undefined || SHARED_SECTIONS.some(differs) || (template.has("Transform") && plan.changes.length > 0))
    return () => false;
  const changing = plan.parameters.filter(({ changes }) => changes !== false).map(({ name }) => name);
  const { names } = followersOf(template, changing);
  const changes = new Map(plan.changes.map((change) => [change.logicalId, change]));
  const resources = childMapping(template, "Resources");
  return (name) => {
    const output = child(template.get("Outputs"), name);
    if (output === undefined || differences(child(deployed.get("Outputs"), name), output).length > 0) return false;
    if ([...mentionsIn(output)].some((one) => names.has(one) && !resources.has(one))) return false;
    return [...referencesIn([output])].every(([reference, id]) => {
      const change = changes.get(id);
      // Ref gives the physical ID, which lasts until a replacement. An attribute may change at any update.
      return change === undefined || (reference === id && change.action === "change" && !change.uncertain);
    });
  };
}
