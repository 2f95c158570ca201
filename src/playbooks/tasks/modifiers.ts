import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { type Mapping, toJson } from "../../documents/value.js";
import type { ValueOf } from "../../plugin-api/schema.js";
import { checkValue } from "../../schemas/check.js";
import { describeMismatches } from "../language/files.js";
import { isComputed } from "../language/keys.js";
import type { Task } from "../language/model.js";
import { MODIFIERS } from "../language/modifiers.js";
import type { VariableScope } from "../variables/scope.js";
import type { TaskScopes } from "./task-scopes.js";

export type Modifiers = ValueOf<typeof MODIFIERS>;

const NEVER_EMPTY: Partial<Record<keyof Modifiers, string>> = {
  delegate_to: "Name a host. For the task's own, write facts.host.",
  sudo: "Name a user. To act without sudo in some cases, write a second task with a condition.",
};

/** Keys with no template or call are the same for every host, and so are checked once. */
const constants = new WeakMap<Task, Map<string, Modifiers>>();

/** Renders and checks the given keys of a task's `with` and `and`. */
export async function renderModifiers(
  task: Task,
  keys: readonly (keyof Modifiers)[],
  scope: VariableScope,
  scopes: TaskScopes,
): Promise<Modifiers> {
  const present = keys.filter((key) => task.modifiers.has(key));
  if (present.length === 0) return {};
  const known = constants.get(task)?.get(present.join());
  if (known !== undefined) return known;
  const rendered = await render(task, present, scope, scopes);
  if (!present.some((key) => isComputed(task.modifiers.get(key))))
    constants.set(task, (constants.get(task) ?? new Map()).set(present.join(), rendered));
  return rendered;
}

async function render(
  task: Task,
  keys: readonly (keyof Modifiers)[],
  scope: VariableScope,
  scopes: TaskScopes,
): Promise<Modifiers> {
  const rendered: Mapping = new Map();
  for (const key of keys) {
    const value = scopes.reveal(await scope.resolveDeferreds(await scope.compute(task.modifiers, key)));
    const hint = NEVER_EMPTY[key];
    if (hint !== undefined && (value === null || (typeof value === "string" && value.trim() === ""))) {
      const place = { ...task.place, ...placeOf(task.modifiers, [key], "value") };
      throw failure("bad-task", `!${task.tag}: with.${key} comes to nothing.`, { ...place, hint });
    }
    // A block's `notify` and its task's make one list, and a call in either may give several names.
    if (Array.isArray(value))
      rendered.set(
        key,
        value.flat().filter((name) => name !== null),
      );
    else if (value !== null) rendered.set(key, value);
  }
  if (rendered.size === 0) return {};
  const { value, mismatches } = checkValue(rendered, MODIFIERS, { isUntypedText: () => true });
  if (mismatches.length === 0) return toJson(value) as Modifiers;
  const about = { code: "bad-task", subject: `!${task.tag}`, place: task.place };
  throw new KombustionError(describeMismatches(mismatches, task.modifiers, about));
}
