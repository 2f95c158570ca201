import type { Place } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { child, isContainer } from "../../documents/value.js";
import { conditionEntries, isComputed } from "./keys.js";
import type { Task } from "./model.js";

/** The names under a task's `notify` that are written out, and so are known before the run. */
export function literalNotifications({ modifiers }: Task): { name: string; place(): Place }[] {
  return conditionEntries(modifiers, "notify").flatMap(([holder, at]) => {
    const name = child(holder, at);
    return isComputed(name) || isContainer(name) ? [] : { name: String(name), place: () => placeOf(holder, [at]) };
  });
}

export const mayNotify = (task: Task, name: string): boolean =>
  isComputed(task.modifiers.get("notify")) || literalNotifications(task).some((one) => one.name === name);
