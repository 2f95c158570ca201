import { findTrait, survey } from "../../documents/survey.js";
import type { Value } from "../../documents/value.js";
import { checkValue, type Mismatch } from "../../schemas/check.js";
import { checkDeclared, type DeclaredType } from "../../schemas/declared-type.js";
import { checkConverting } from "../../schemas/puppet/convert.js";
import { parseType } from "../../schemas/puppet/types.js";
import { settleNumbers } from "./numbers.js";

// A template gives only text, whatever the variable held.
const READING = { isUntypedText: () => true, guardsSecrets: true };

/** A task's keys as its module should receive them. What is wrong with them is added to `mismatches`. */
export function prepareAction(task: Value, declared: unknown, mismatches: Mismatch[]): Value {
  const type = (declared ?? true) as DeclaredType;
  let checked: { value: Value; mismatches: Mismatch[] };
  if (typeof type === "string") checked = checkConverting(task, parseType(type), READING);
  else checked = survey(task).sensitive ? checkDeclared(task, type, READING) : checkValue(task, type, READING);
  // A JSON Schema refuses a secret as a whole.
  const secretAt = typeof type === "string" ? undefined : findTrait(task, "sensitive");
  for (const mismatch of checked.mismatches)
    mismatches.push(mismatch.path.length === 0 && secretAt ? { ...mismatch, path: secretAt } : mismatch);
  return settleNumbers(checked.value, mismatches);
}
