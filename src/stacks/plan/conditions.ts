import { child, childMapping, type Mapping, type Value } from "../../documents/value.js";
import { StaticText, symbolFor } from "../../templates/static-text.js";
import type { Connection } from "../aws/connection.js";
import { isFromSsm } from "../parameters.js";

/** Whether a resource exists, as far as its `Condition` can be worked out. Undefined where it cannot. */
export type Existence = (resource: Value | undefined) => boolean | undefined;

/**
 * Evaluates resources' conditions. A parameter that is missing from `values` is unknown: its default is not assumed.
 */
export function existenceIn(
  template: Mapping | undefined,
  values: ReadonlyMap<string, string | undefined>,
  { account, settings }: Connection,
): Existence {
  const known = new Map([
    ["AWS::AccountId", account],
    ["AWS::Region", settings.region],
  ]);
  for (const [name, declaration] of childMapping(template, "Parameters"))
    known.set(name, (isFromSsm(declaration) ? undefined : values.get(name)) ?? symbolFor(name));
  const text = new StaticText(template ?? new Map(), known);
  return (resource) => child(resource, "Condition") === undefined || text.holds(child(resource, "Condition"));
}
