import { withoutAddressPasswords } from "../../diagnostics/address-passwords.js";
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { isMapping, mapping, type Value } from "../../documents/value.js";
import type { FAILED_TASK_KEYS } from "../language/flow.js";
import type { PlayStep, Task } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import { dataLayer, type Layer } from "../variables/layer.js";
import { authoredBy } from "../variables/role-variables.js";
import type { Participant } from "./participant.js";

/** Why a host has left a list of tasks. */
export interface TaskFailure {
  readonly step: PlayStep;
  readonly errors: readonly Diagnostic[];
  readonly item?: string | undefined;
  /** What the task would save, if it got as far as a result. */
  readonly result?: Value | undefined;
  /** Whether the host itself, and not a delegate, could not be reached. No rescue makes up for that. */
  readonly isLost: boolean;
}

export const isLost = (errors: readonly Diagnostic[], delegate: string | undefined): boolean =>
  delegate === undefined && errors.some(({ code }) => code === "unreachable");

/** For the `always` of a block that succeeded, which must not take the failure of a block around it for its own. */
export function withoutFailure(participant: Participant): Participant {
  const locals = [...participant.locals].filter(([name]) => name !== "failed_task" && name !== "failed_result");
  return { ...participant, locals: new Map(locals) };
}

/** `failed_task` and `failed_result`. A rescue may write them anywhere, so they say no more than the output does. */
export function failureVariables(failure: TaskFailure, { base: { plugin } }: Task, { secrets }: RunContext): Layer {
  const { step, errors, item } = failure;
  const { task, use } = step;
  // Through a flush, a shared role's block can catch another author's handler, whose result may be a secret.
  const result = plugin === undefined || plugin === task.base.plugin ? failure.result : undefined;
  const mask = (text: string): string => withoutAddressPasswords(secrets.mask(text));
  const failedTask: Record<(typeof FAILED_TASK_KEYS)[number], Value> = {
    name: mask(task.name ?? task.tag),
    module: task.tag,
    role: use?.role.name ?? null,
    item: item === undefined ? null : mask(item),
    file: task.place.file ?? null,
    line: task.place.line ?? null,
  };
  // `rc` and `out` are always there, so that a rescue which prints them does not itself fail.
  const failedResult = new Map<string, Value>([
    ["rc", null],
    ["out", ""],
    ...Array.from(isMapping(result) ? result : [], ([key, value]): [string, Value] => [
      key,
      typeof value === "string" ? mask(value) : value,
    ]),
    ["code", errors[0]?.code ?? "task-failed"],
    ["message", mask(errors.map(({ message }) => message).join("\n"))],
  ]);
  const variables = mapping({ failed_task: mapping(failedTask), failed_result: failedResult });
  return authoredBy(plugin, dataLayer(variables, "the failed task"));
}
