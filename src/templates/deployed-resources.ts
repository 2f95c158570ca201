import { KombustionError } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { child, childMapping, type Mapping, type Value } from "../documents/value.js";
import { ExpansionBudget } from "./budget.js";
import { asLoop, resourceTypes, unrollLoops } from "./for-each.js";

/** A template's resources under the IDs that its stack will have, as far as its loops can be unrolled now. */
export function deployedResources(template: Mapping): Mapping {
  const resources = childMapping(template, "Resources");
  try {
    return unrollLoops(resources, {
      isNeeded: ({ items }) => items !== undefined,
      budget: new ExpansionBudget(),
      place: () => ({}),
      report: new Report(),
    });
  } catch (error) {
    // CloudFormation validates these loops, so one that cannot be unrolled is shown as written.
    if (error instanceof KombustionError) return resources;
    throw error;
  }
}

/** A resource's type. For a loop that was not unrolled, the types inside it. */
export function typeOfResource(id: string, body: Value): string | undefined {
  const loop = asLoop(id, body);
  const type = loop
    ? [...new Set(Array.from(resourceTypes(loop.body), ([one]) => one))].join(", ")
    : child(body, "Type");
  return typeof type === "string" && type !== "" ? type : undefined;
}
