import { setImmediate } from "node:timers/promises";
import { type Diagnostic, formatPlace } from "../../diagnostics/diagnostic.js";
import { isExpression, variablesRead } from "../language/expressions.js";
import type { Play, PlayStep, Task } from "../language/model.js";
import { conditionAt } from "../language/texts.js";
import type { RunContext } from "../run/context.js";
import type { HostResult, TaskNames, TaskResult } from "../run/events.js";
import type { HostState } from "../run/host-state.js";
import type { Variable } from "../variables/layer.js";
import { KnownAtApply } from "../variables/pending.js";
import { explainFailure } from "./failures.js";
import { ItemRun, NOT_RUN } from "./item-run.js";
import { expandItems, labelOf, NO_ITEM } from "./items.js";
import { neverChanges } from "./task-properties.js";

const LEFT_PENDING = "left pending by an earlier run";

export function namesOf({ task, use, isHandler }: PlayStep): TaskNames {
  return { task: task.name ?? task.tag, module: task.tag, role: use?.role.name, handler: isHandler || undefined };
}

/** Runs one task on one host, through all of its items. */
export async function runTask(step: PlayStep, host: HostState, play: Play, run: RunContext): Promise<void> {
  const { task } = step;
  const { modifiers } = task;
  const reported = new Set<string>();
  // Rendering may restart, so a diagnostic that was already reported is dropped.
  const onDiagnostic = (diagnostic: Diagnostic): void => {
    const id = `${formatPlace(diagnostic)} ${diagnostic.message}`;
    if (!reported.has(id)) run.emit({ event: "diagnostic", host: host.name, diagnostic });
    reported.add(id);
  };
  const runOf = (item: Variable): ItemRun => new ItemRun({ ...step, run, play, host, onDiagnostic }, item);
  const subscription = step.isHandler ? task.subscription : undefined;
  const wasLeft = subscription !== undefined && run.handlers.wasLeftPending(subscription, host);
  const resultOf = (taskResult: TaskResult, { delegate }: ItemRun, item?: string): HostResult => ({
    host: host.name,
    ...namesOf(step),
    item,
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
    if (taskResult === undefined) return;
    if (subscription !== undefined && run.settings.isPlanning) taskResult = asNotified(taskResult, onDiagnostic);
    if (wasLeft) taskResult = { ...taskResult, message: taskResult.message ?? LEFT_PENDING };
    host.hasFailed ||= taskResult.status === "failed" && !taskResult.ignored;
    run.emit({ event: "result", ...resultOf(taskResult, one, label) });
  }

  const isWanted = (one: ItemRun): Promise<boolean> | true =>
    !modifiers.has("condition") || one.scope.test(modifiers, "condition");
  const perform = (one: ItemRun, label?: string): Promise<TaskResult> =>
    one.run((failed, attempt, attempts) =>
      run.emit({ event: "retry", ...resultOf(failed, one, label), attempt, attempts }),
    );

  const whole = runOf(NO_ITEM);
  await reportResult(whole, undefined, async () => {
    const testsEachItem = modifiers.has("items") && conditionReadsItem(task);
    if (!testsEachItem && !(await isWanted(whole))) return { status: "skipped" };
    if (!modifiers.has("items")) return perform(whole);
    const items = await expandItems(modifiers, whole.scope);
    for (const [index, item] of items.entries()) {
      // A run of items with no I/O would otherwise never yield to the event loop, and so never see an abort.
      await setImmediate();
      if (host.hasFailed || run.signal.aborted) break;
      const [one, label] = [runOf(item), labelOf(item, index)];
      await reportResult(one, label, async () =>
        testsEachItem && !(await isWanted(one)) ? { status: "skipped" } : perform(one, label),
      );
    }
    return items.length === 0 ? { status: "skipped" } : undefined;
  });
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

/** A condition that does not read `item` is tested once, before the list is read, so it can guard an undefined list. */
function conditionReadsItem({ modifiers }: Task): boolean {
  const written = modifiers.get("condition");
  if (isExpression(written)) return [...variablesRead(written)].includes("item");
  return written !== undefined && conditionAt(modifiers, "condition").mentions("item");
}
