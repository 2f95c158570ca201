import { KombustionError } from "../../diagnostics/diagnostic.js";
import { revealed } from "../../documents/secrets.js";
import { inheritSpans } from "../../documents/spans.js";
import { printValue } from "../handlebars/index.js";
import type { Task } from "../language/model.js";
import type { VariableScope } from "../variables/scope.js";
import { expandItems } from "./items.js";

/** Whether two items of the task's loop give the same values for `names`. Items that its condition skips do not count. */
export async function repeatsInLoop(task: Task, scope: VariableScope, names: readonly string[]): Promise<boolean> {
  const { keys, modifiers } = task;
  if (!modifiers.has("items")) return false;
  const chosen = inheritSpans(new Map([...keys].filter(([key]) => names.includes(key))), keys);
  const seen = new Set<string>();
  for (const item of await expandItems(modifiers, scope)) {
    const own = scope.withLayer(new Map([["item", item]]));
    try {
      if (modifiers.has("condition") && !(await own.test(modifiers, "condition"))) continue;
      const values = revealed(await own.compute([chosen], 0));
      const id = values instanceof Map ? [...values.values()].map((value) => printValue(value)).join("\0") : "";
      if (seen.has(id)) return true;
      seen.add(id);
    } catch (error) {
      // That item reports its own fault when its turn comes.
      if (!(error instanceof KombustionError)) throw error;
    }
  }
  return false;
}
