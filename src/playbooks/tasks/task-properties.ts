import type { Task } from "../language/model.js";
import { isPlainlyFalse } from "../modules/commands/result-conditions.js";

/** Whether the task's module needs a connection. */
export const needsHost = ({ module }: Task): boolean =>
  !("builtIn" in module && (module.builtIn.isHostless || module.builtIn.assigns !== undefined));

/** Whether the task's `changed_when` is false whatever the command gives. */
export function neverChanges({ module, keys }: Task): boolean {
  if (!("builtIn" in module && module.builtIn.conditions?.includes("changed_when"))) return false;
  return isPlainlyFalse(keys.get("changed_when"));
}

/** Whether the task is a check. Undefined for a module whose keys do not decide that. */
export const isCheck = ({ module, keys }: Task): boolean | undefined =>
  "builtIn" in module ? module.builtIn.isCheck?.(keys) : undefined;
