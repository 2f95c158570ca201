import type { Mapping } from "../../../documents/value.js";
import type { Done } from "../../../plugin-api/module.js";
import { CallError, type ModuleContext } from "../contract.js";

export const RESULT_CONDITION_PROPERTIES = {
  failed_when: { description: "A condition that sees the result's keys, as in (gt rc 1)." },
  changed_when: { description: "The same. If it does not hold, the task is passive and notifies nobody." },
} as const;

export const RESULT_CONDITIONS = Object.keys(RESULT_CONDITION_PROPERTIES);

/** Applies `failed_when` and `changed_when`. Without `failed_when`, `hasFailed` decides. */
export async function applyResultConditions(
  result: Mapping,
  task: ModuleContext,
  hasFailed: boolean,
  output: string,
): Promise<Done> {
  const holds = async (key: string): Promise<boolean | undefined> => {
    const tests = await task.test(key, result);
    return tests.length === 0 ? undefined : tests.every((test) => test.holds);
  };
  const failsByCondition = await holds("failed_when");
  if (failsByCondition ?? hasFailed) {
    const exit = `the command exited with ${result.get("rc")}`;
    throw new CallError(failsByCondition ? `failed_when holds, after ${exit}` : exit, {
      detail: output.trim() || undefined,
    });
  }
  return { result, changed: await holds("changed_when") };
}
