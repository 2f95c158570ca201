import type { Mapping, Value } from "../../documents/value.js";
import { findTrait, valueStats } from "../../documents/value-stats.js";
import { checkValue, type Mismatch } from "../../schemas/check.js";
import { checkDeclared, type DeclaredType } from "../../schemas/declared-type.js";
import type { TypeScope } from "../../schemas/puppet/aliases.js";
import { checkConverting } from "../../schemas/puppet/convert.js";
import { parseType } from "../../schemas/puppet/types.js";
import { toPlainNumbers } from "./numbers.js";

// A rendered Handlebars template is always text, so any text may be read as a number or a boolean.
const CHECK_OPTIONS = { isUntypedText: () => true, guardsSecrets: true };

/** A task's keys as its module should receive them. What is wrong with them is added to `mismatches`. */
export function prepareAction(
  task: Value,
  declared: unknown,
  types: TypeScope,
  mismatches: Mismatch[],
  intrinsics = false,
): Value {
  const type = (declared ?? true) as DeclaredType;
  let checked: { value: Value; mismatches: Mismatch[] };
  if (typeof type === "string") checked = checkConverting(task, parseType(type, types), CHECK_OPTIONS);
  else
    checked = valueStats(task).sensitive
      ? checkDeclared(task, type, CHECK_OPTIONS)
      : checkValue(task, type, { ...CHECK_OPTIONS, intrinsics });
  // A JSON Schema refuses a secret as a whole.
  const secretAt = typeof type === "string" ? undefined : findTrait(task, "sensitive");
  for (const mismatch of checked.mismatches)
    mismatches.push(mismatch.path.length === 0 && secretAt ? { ...mismatch, path: secretAt } : mismatch);
  return toPlainNumbers(checked.value, mismatches);
}

// The keys of a Composition's input that are for Crossplane and `serve`. The step's own type does not cover them.
const ENVELOPE = ["apiVersion", "kind", "metadata", "function"];

export function prepareStepInput(
  input: Mapping,
  declared: unknown,
  types: TypeScope,
  intrinsics: boolean,
  mismatches: Mismatch[],
): Value {
  const part = (isEnvelope: boolean): Mapping =>
    new Map([...input].filter(([key]) => ENVELOPE.includes(key) === isEnvelope));
  const own = prepareAction(part(false), declared, types, mismatches, intrinsics) as Mapping;
  return new Map([...(toPlainNumbers(part(true), mismatches) as Mapping), ...own]);
}
