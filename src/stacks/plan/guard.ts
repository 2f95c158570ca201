import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { childMapping, type Mapping } from "../../documents/value.js";
import { resourceTypes } from "../../templates/for-each.js";
import { describeResource, type Prepared } from "../prepared.js";
import { DATA_TYPES } from "./data-types.js";
import type { StackPlan } from "./model.js";

/** `true` allows all. */
export type AllowedToDestroy = true | readonly string[];

/** For one stack of a project, where `app/Orders` means `Orders` in that stack alone. */
export function allowedIn(key: string, allowed: AllowedToDestroy): AllowedToDestroy {
  return allowed === true || allowed.map((id) => (id.startsWith(`${key}/`) ? id.slice(key.length + 1) : id));
}

/** Leave for a nested stack covers what is in it. */
function isAllowed(path: string, allowed: AllowedToDestroy): boolean {
  return allowed === true || allowed.some((id) => `${path}/`.startsWith(`${id}/`));
}

/** The same guard for rolling back a failed creation, which deletes the whole of its template. */
export function unallowedRollback(deployed: Mapping, allowed: AllowedToDestroy): Diagnostic[] {
  const types = [...resourceTypes(childMapping(deployed, "Resources"))];
  const ids = types.filter(([type, , id]) => DATA_TYPES.has(type) && !isAllowed(id, allowed)).map(([, , id]) => id);
  const message = `The stack's creation failed, and rolling it back would delete what may hold data: ${ids.join(", ")}.`;
  const hint = `If that is meant, pass --allow-destroy ${ids.join(" ")} to kombustion apply.`;
  return ids.length === 0 ? [] : [{ severity: "error", code: "destroys-data", message, hint }];
}

/** One error for each resource with data that the plan removes or replaces without leave. */
export function unallowedDestruction(
  { changes }: StackPlan,
  allowed: AllowedToDestroy,
  prepared: Prepared,
  key?: string,
): Diagnostic[] {
  return changes
    .filter(({ destroysData, logicalId }) => destroysData && !isAllowed(logicalId, allowed))
    .map(({ action, logicalId, type, uncertain }) => {
      const { place, madeBy } = describeResource(prepared, logicalId.split("/"));
      const fate = `${uncertain ? "may" : "would"} be ${action === "remove" ? "removed" : "replaced"}`;
      const otherwise = action === "remove" ? " If it was only renamed, give it its old logical ID." : "";
      return {
        severity: "error",
        code: "destroys-data",
        message: `${logicalId} (${type}${madeBy}) holds data, and ${fate}.`,
        ...place,
        hint: `If that is meant, pass --allow-destroy ${key === undefined ? "" : `${key}/`}${logicalId} to kombustion apply.${otherwise}`,
      };
    });
}
