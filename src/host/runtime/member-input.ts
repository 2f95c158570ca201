import { findTrait, survey } from "../../documents/survey.js";
import type { Mapping, Value } from "../../documents/value.js";
import { checkValue, type Mismatch } from "../../schemas/check.js";
import { checkDeclared, type DeclaredType } from "../../schemas/declared-type.js";
import { checkConverting } from "../../schemas/puppet/convert.js";
import { parseType } from "../../schemas/puppet/types.js";
import { settleNumbers } from "./numbers.js";

// A template gives only text, whatever the variable held.
const READING = { isUntypedText: () => true, guardsSecrets: true };

/** A task's keys as its module should receive them. What is wrong with them is added to `mismatches`. */
export function prepareAction(task: Value, declared: unknown, mismatches: Mismatch[], intrinsics = false): Value {
  const type = (declared ?? true) as DeclaredType;
  let checked: { value: Value; mismatches: Mismatch[] };
  if (typeof type === "string") checked = checkConverting(task, parseType(type), READING);
  else
    checked = survey(task).sensitive
      ? checkDeclared(task, type, READING)
      : checkValue(task, type, { ...READING, intrinsics });
  // A JSON Schema refuses a secret as a whole.
  const secretAt = typeof type === "string" ? undefined : findTrait(task, "sensitive");
  for (const mismatch of checked.mismatches)
    mismatches.push(mismatch.path.length === 0 && secretAt ? { ...mismatch, path: secretAt } : mismatch);
  return settleNumbers(checked.value, mismatches);
}

// What a Composition's input has for Crossplane and for `serve`.
const ENVELOPE = ["apiVersion", "kind", "metadata", "function"];

export function prepareStepInput(
  input: Mapping,
  declared: unknown,
  intrinsics: boolean,
  mismatches: Mismatch[],
): Value {
  const part = (isEnvelope: boolean): Mapping =>
    new Map([...input].filter(([key]) => ENVELOPE.includes(key) === isEnvelope));
  const own = prepareAction(part(false), declared, mismatches, intrinsics) as Mapping;
  return new Map([...(settleNumbers(part(true), mismatches) as Mapping), ...own]);
}
