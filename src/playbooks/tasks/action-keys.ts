import { KombustionError } from "../../diagnostics/diagnostic.js";
import { type Mapping, toJson } from "../../documents/value.js";
import { checkValue, type Mismatch } from "../../schemas/check.js";
import { describeMismatches } from "../language/files.js";
import { unrenderedKeys } from "../language/keys.js";
import type { Task } from "../language/model.js";
import type { BuiltIn } from "../modules/contract.js";

/** The task's keys as plain data for a built-in module. Throws the mismatches for which `counts` is true. */
export function actionKeys(task: Task, module: BuiltIn, keys: Mapping, counts: (found: Mismatch) => boolean): object {
  const { value, mismatches } = checkValue(keys, module.properties, { isUntypedText: () => true });
  const faults = mismatches.filter(counts);
  if (faults.length > 0) {
    const about = { code: "bad-task", subject: `!${task.tag}`, place: task.place };
    throw new KombustionError(describeMismatches(faults, task.keys, about));
  }
  const withheld = unrenderedKeys(module);
  return toJson(new Map([...(value as Mapping)].filter(([key]) => !withheld.includes(key)))) as object;
}
