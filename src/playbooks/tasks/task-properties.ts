import type { Task } from "../language/model.js";

/** Whether the task's module needs a connection. */
export const needsHost = ({ module }: Task): boolean =>
  !("builtIn" in module && (module.builtIn.isHostless || module.builtIn.assigns !== undefined));

/** Whether the task's `changed_when` is false whatever the command gives. */
export function neverChanges({ module, keys }: Task): boolean {
  if (!("builtIn" in module && module.builtIn.conditions?.includes("changed_when"))) return false;
  return [keys.get("changed_when")].flat().some((test) => typeof test === "string" && /^\s*false\s*$/i.test(test));
}
