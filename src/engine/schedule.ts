import { Report } from "../diagnostics/report.js";
import type { Needs } from "../project/order.js";
import type { Run } from "./run.js";

export const DEFAULT_PARALLEL = 4;

/** A `blocked` task needed one that failed, and a `cancelled` one had not ended when the run was stopped. */
export type TaskState = "done" | "failed" | "blocked" | "cancelled";

export interface ScheduledTask {
  readonly key: string;
  /** No two exclusive tasks run at once. */
  readonly isExclusive?: boolean;
}

interface Schedule<T extends ScheduledTask> {
  readonly tasks: readonly T[];
  /** In dependency order. A key with no task counts as done once its own needs are. */
  readonly needs: Needs;
  readonly parallel: number;
  /** Once this returns true, no more tasks are started. */
  isStopped(): boolean;
}

/** Begins each task once all that it needs are done. `work` says whether it succeeded. */
export async function schedule<T extends ScheduledTask>(
  { tasks, needs, parallel, isStopped }: Schedule<T>,
  work: (task: T) => Promise<boolean>,
): Promise<Map<string, TaskState>> {
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  const states = new Map<string, TaskState>();
  const waiting = new Set(needs.keys());
  const running = new Map<T, Promise<void>>();
  const bugs: unknown[] = [];

  async function perform(task: T): Promise<void> {
    // Even after a bug in one task, what is already running in AWS must be followed to its end.
    const hasSucceeded = await work(task).catch((error: unknown) => void bugs.push(error));
    states.set(task.key, hasSucceeded ? "done" : isStopped() ? "cancelled" : "failed");
    running.delete(task);
  }

  const hasRoomFor = ({ isExclusive }: T): boolean =>
    running.size < parallel && !(isExclusive && [...running.keys()].some((other) => other.isExclusive));

  for (;;) {
    for (const key of waiting) {
      const before = (needs.get(key) ?? []).map((need) => states.get(need.key));
      const task = byKey.get(key);
      if (before.includes("failed") || before.includes("blocked")) states.set(key, "blocked");
      else if (isStopped() || bugs.length > 0) states.set(key, "cancelled");
      else if (before.includes(undefined) || (task !== undefined && !hasRoomFor(task))) continue;
      else if (task === undefined) states.set(key, "done");
      else running.set(task, perform(task));
      waiting.delete(key);
    }
    if (running.size === 0) break;
    await Promise.race(running.values());
  }
  if (bugs.length > 0) throw bugs[0];
  return states;
}

/** Runs the work on one of several entries, and reports its diagnostics at once, under its key. */
export async function attemptEntry<T>(
  run: Run,
  key: string,
  work: (report: Report, flush: () => void) => Promise<T>,
): Promise<{ value: T | undefined; failed: boolean }> {
  const report = new Report();
  const flush = (): void =>
    run.flush(
      report.take().map((found) => ({ ...found, message: `${key}: ${found.message}` })),
      key,
    );
  const value = await report.attempt(() => work(report, flush));
  flush();
  return { value, failed: report.failed };
}
