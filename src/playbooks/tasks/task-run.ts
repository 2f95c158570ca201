import { setImmediate } from "node:timers/promises";
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Play, PlayStep, Task } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import type { HostResult, TaskNames, TaskResult } from "../run/events.js";
import type { Layer, Variable } from "../variables/layer.js";
import { KnownAtApply } from "../variables/pending.js";
import { explainFailure } from "./failures.js";
import { itemLabels } from "./item-labels.js";
import { ItemRun, NOT_RUN } from "./item-run.js";
import { expandItems, NO_ITEM, testsEachItem } from "./items.js";
import { joinLabels, type Participant } from "./participant.js";
import { taskContext } from "./task-context.js";
import { isLost, type TaskFailure } from "./task-failure.js";
import { neverChanges } from "./task-properties.js";

const LEFT_PENDING = "left pending by an earlier run";

export function namesOf({ task, use, isHandler }: PlayStep): TaskNames {
  return { task: task.name ?? task.tag, module: task.tag, role: use?.role.name, handler: isHandler || undefined };
}

/** What one task came to on one host. */
export interface TaskOutcome {
  /** Whether its condition, or a lack of items, left nothing to do. */
  readonly wasSkipped: boolean;
  /** Whether its module was called, for any item. If not, nothing was done on any host. */
  readonly hasStarted: boolean;
  readonly failure: TaskFailure | undefined;
  readonly assigned: readonly Layer[];
}

/** Runs one task on one host, through all of its items. `hasRescue` says whether a block would deal with its failure. */
export async function runTask(
  step: PlayStep,
  participant: Participant,
  play: Play,
  run: RunContext,
  hasRescue: boolean,
): Promise<TaskOutcome> {
  const { task } = step;
  const { modifiers } = task;
  const { host } = participant;
  const context = taskContext(step, participant, play, run);
  const { onDiagnostic, assigned } = context;
  let wasSkipped = true;
  let hasStarted = false;
  let failure: TaskFailure | undefined;
  const runOf = (item: Variable): ItemRun => new ItemRun(context, item);
  const subscription = step.isHandler ? task.subscription : undefined;
  const wasLeft = subscription !== undefined && run.handlers.wasLeftPending(subscription, host);
  const resultOf = (taskResult: TaskResult, { delegate }: ItemRun, item?: string): HostResult => ({
    host: host.name,
    ...namesOf(step),
    item: joinLabels(participant.label, item),
    delegate,
    ...taskResult,
  });

  async function reportResult(
    one: ItemRun,
    label: string | undefined,
    work: () => Promise<TaskResult | undefined>,
  ): Promise<void> {
    let taskResult: TaskResult | undefined;
    try {
      taskResult = await work();
    } catch (error) {
      if (error instanceof KnownAtApply) {
        await one.predictUnknownTask();
        taskResult = unknownResult(task, error);
      } else taskResult = { status: "failed", errors: explainFailure(error, task) };
    }
    hasStarted ||= one.hasStarted;
    if (taskResult === undefined) return;
    if (subscription !== undefined && run.settings.isPlanning) taskResult = asNotified(taskResult, onDiagnostic);
    if (wasLeft) taskResult = { ...taskResult, message: taskResult.message ?? LEFT_PENDING };
    wasSkipped &&= taskResult.status === "skipped";
    if (taskResult.status === "failed" && !taskResult.ignored) {
      const { errors = [] } = taskResult;
      const item = joinLabels(participant.label, label);
      failure = { step, errors, item, result: one.result, isLost: isLost(errors, one.delegate) };
      if (hasRescue && !failure.isLost && !run.signal.aborted) taskResult = { ...taskResult, caught: true };
    }
    run.emit({ event: "result", ...resultOf(taskResult, one, label) });
  }

  const isWanted = (one: ItemRun): Promise<boolean> | true =>
    !modifiers.has("condition") || one.scope.test(modifiers, "condition");
  const perform = (one: ItemRun, label?: string): Promise<TaskResult> =>
    one.run((failed, attempt, attempts) =>
      run.emit({ event: "retry", ...resultOf(failed, one, label), attempt, attempts }),
    );

  const whole = runOf(participant.item ?? NO_ITEM);
  await reportResult(whole, undefined, async () => {
    if (participant.unknown !== undefined) throw participant.unknown;
    const isPerItem = testsEachItem(task);
    if (!isPerItem && !(await isWanted(whole))) return { status: "skipped" };
    if (!modifiers.has("items")) return perform(whole);
    const items = await expandItems(modifiers, whole.scope);
    const labelOf = itemLabels(task, play);
    for (const [index, item] of items.entries()) {
      // A run of items with no I/O would otherwise never yield to the event loop, and so never see an abort.
      await setImmediate();
      if (failure !== undefined || run.signal.aborted) break;
      const [one, label] = [runOf(item), labelOf(item, index)];
      await reportResult(one, label, async () =>
        isPerItem && !(await isWanted(one)) ? { status: "skipped" } : perform(one, label),
      );
    }
    return items.length === 0 ? { status: "skipped" } : undefined;
  });
  return { wasSkipped, hasStarted, failure, assigned };
}

/** The result of a task that a plan cannot render. A command with `changed_when: false` still counts as no change. */
function unknownResult(task: Task, { message }: KnownAtApply): TaskResult {
  const isNeverKnown = /a task that was not run|deferred/i.test(message);
  if (!neverChanges(task) || !isNeverKnown) return { status: "unknown", message: `known at apply: ${message}` };
  const command = task.keys.get("cmd");
  return { ...NOT_RUN, diff: typeof command === "string" ? command : undefined };
}

/** A plan queries a handler without the change that notified it, so the handler's failure is only a warning. */
function asNotified(taskResult: TaskResult, onDiagnostic: (diagnostic: Diagnostic) => void): TaskResult {
  const { status, fields, diff, errors = [] } = taskResult;
  if (status === "skipped" || errors.some(({ code }) => code === "unreachable")) return taskResult;
  for (const found of errors)
    onDiagnostic({ ...found, severity: "warning", message: `This handler may fail: ${found.message}` });
  return { status: "notified", fields, diff };
}
