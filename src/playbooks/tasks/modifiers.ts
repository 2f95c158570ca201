import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { type Mapping, toJson } from "../../documents/value.js";
import type { ValueOf } from "../../plugin-api/schema.js";
import { checkValue } from "../../schemas/check.js";
import { describeMismatches } from "../language/files.js";
import type { Task } from "../language/model.js";
import { MODIFIERS } from "../language/modifiers.js";
import type { VariableScope } from "../variables/scope.js";
import type { TaskScopes } from "./task-scopes.js";

export type Modifiers = ValueOf<typeof MODIFIERS>;

const NEVER_EMPTY: Partial<Record<keyof Modifiers, string>> = {
  delegate_to: "Name a host. For the task's own, write facts.host.",
  sudo: "Name a user. To act without sudo in some cases, write a second task with a condition.",
};

/** Renders and checks the given keys of a task's `with` and `and`. */
export async function renderModifiers(
  task: Task,
  keys: readonly (keyof Modifiers)[],
  scope: VariableScope,
  scopes: TaskScopes,
): Promise<Modifiers> {
  const rendered: Mapping = new Map();
  for (const key of keys.filter((one) => task.modifiers.has(one))) {
    const value = scopes.reveal(await scope.resolveDeferreds(await scope.compute(task.modifiers, key)));
    const hint = NEVER_EMPTY[key];
    if (hint !== undefined && (value === null || (typeof value === "string" && value.trim() === ""))) {
      const place = { ...task.place, ...placeOf(task.modifiers, [key], "value") };
      throw failure("bad-task", `!${task.tag}: with.${key} comes to nothing.`, { ...place, hint });
    }
    if (value !== null) rendered.set(key, value);
  }
  if (rendered.size === 0) return {};
  const { value, mismatches } = checkValue(rendered, MODIFIERS, { isUntypedText: () => true });
  if (mismatches.length === 0) return toJson(value) as Modifiers;
  const about = { code: "bad-task", subject: `!${task.tag}`, place: task.place };
  throw new KombustionError(describeMismatches(mismatches, task.modifiers, about));
}
