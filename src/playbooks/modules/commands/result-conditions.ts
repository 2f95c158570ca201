import type { Mapping, Value } from "../../../documents/value.js";
import type { Done } from "../../../plugin-api/module.js";
import { CallError, type ModuleContext } from "../contract.js";

export const RESULT_CONDITION_PROPERTIES = {
  failed_when: { description: "A condition that sees the result's keys, as in (gt rc 1)." },
  changed_when: { description: "The same. If it does not hold, the task is passive and notifies nobody." },
} as const;

export const RESULT_CONDITIONS = Object.keys(RESULT_CONDITION_PROPERTIES);

/** Whether a condition, or a list that must all hold, is false whatever the result. */
export const isPlainlyFalse = (written: Value | undefined): boolean =>
  [written].flat().some((test) => typeof test === "string" && /^\s*false\s*$/i.test(test));

/** Whether all the conditions under `key` hold for a result. Undefined if there are none. */
export async function holdsFor(result: Mapping, task: ModuleContext, key: string): Promise<boolean | undefined> {
  const tests = await task.test(key, result);
  return tests.length === 0 ? undefined : tests.every((test) => test.holds);
}

/** Applies `failed_when` and `changed_when` to a command's result. Without `failed_when`, `hasFailed` decides. */
export async function applyResultConditions(
  result: Mapping,
  task: ModuleContext,
  { hasFailed, output, hint }: { hasFailed: boolean; output: string; hint?: string | undefined },
): Promise<Done> {
  const failsByCondition = await holdsFor(result, task, "failed_when");
  if (failsByCondition ?? hasFailed) {
    const exit = `the command exited with ${result.get("rc")}`;
    throw new CallError(failsByCondition ? `failed_when holds, after ${exit}` : exit, {
      detail: output.trim() || undefined,
      hint,
    });
  }
  return { result, changed: await holdsFor(result, task, "changed_when") };
}
